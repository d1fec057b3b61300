"""A model behind any Chat Completions endpoint, with the loop that runs its tools."""

from typing import Any

from evalspec.chat.completions import ChatModel, Message, whole_usage
from evalspec.chat.inputs import input_messages
from evalspec.chat.tools import Toolbox
from evalspec.errors import RowError
from evalspec.kinds import Context, Options, PartialOutputError, Scope, Target, build_output
from evalspec.results import Output, Usage
from evalspec.services.meter import meter
from evalspec.templates import as_text


def build(options: Options, context: Context) -> Target:
    return _Agent(options, context)


class _Agent(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._model = ChatModel(options, context)
        self._toolbox = Toolbox(options, context)
        self._offer = {"tools": self._toolbox.definitions} if self._toolbox.definitions else {}
        self.takes_steps = bool(self._offer)
        self._max_steps: int = options["max_steps"]
        self._system = options.text("system") if "system" in options else None
        self._messages = input_messages(options)

    def request(self, scope: Scope) -> Any:
        return {
            **self._model.settings,
            "system": [{"role": "system", "content": self._system(scope)}] if self._system else [],
            "messages": self._messages(scope),
            "tools": self._toolbox.bind(scope),
        }

    async def call(self, request: Any) -> Output:
        added: list[Message] = []
        usages: list[Usage | None] = []
        results: list[Any] = []
        meter().covers_output = meter().journalled is not None
        try:
            await self._loop(request, added, usages, results)
        except RowError as error:
            if not added:
                raise
            raise PartialOutputError(str(error), _output(request, added, usages, results)) from error
        return _output(request, added, usages, results)

    async def _loop(
        self, request: Any, added: list[Message], usages: list[Usage | None], results: list[Any]
    ) -> None:
        opening = request["system"] + request["messages"]
        for step in range(1, self._max_steps + 1):
            meter().further_calls += step > 1
            completion = await self._model.complete(opening + added, **self._offer)
            added.append(completion.message)
            usages.append(completion.usage)
            if completion.unfinished:
                # Half an answer would pass any check for what must not be said.
                raise RowError(f"the reply of {self._model.name} {completion.unfinished}.")
            if "tool_calls" not in completion.message:
                return
            if step < self._max_steps:
                for call in completion.message["tool_calls"]:
                    results.append(result := await self._toolbox.answer(call, request["tools"]))
                    content = "null" if result is None else as_text(result)
                    added.append({"role": "tool", "tool_call_id": call["id"], "content": content})
        raise RowError(
            f"{self._model.name} was still calling tools after {self._max_steps} steps. "
            "If the task needs more, raise the target's `max_steps`."
        )


def _output(request: Any, added: list[Message], usages: list[Usage | None], results: list[Any]) -> Output:
    # Answers and calls in the history that we sent are not this model's.
    output = build_output({"messages": added})
    # In a message, a result of `true` or `7` has become text.
    for call, result in zip(output.tool_calls or (), results, strict=False):
        if type(result) is not str:
            call.result = result
    output.messages = request["messages"] + added
    output.usage = whole_usage(usages)
    return output
