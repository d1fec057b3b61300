"""A model behind any Chat Completions endpoint, with the loop that runs its tools."""

from functools import partial
from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target, build_output
from evalspec.language.templates import as_text
from evalspec.providers.chat import ChatModel, Completion, Message, whole_usage
from evalspec.results import Output, Usage
from evalspec.targets._inputs import input_messages
from evalspec.targets._tools import Toolbox


def build(options: Options, context: Context) -> Target:
    return _Agent(options, context)


class _Agent(Target):
    takes_steps = True

    def __init__(self, options: Options, context: Context) -> None:
        self._model = ChatModel(options, context)
        self._toolbox = Toolbox(options, context)
        self._offer = {"tools": self._toolbox.definitions} if self._toolbox.definitions else {}
        # A lone reply needs no line of its own in the journal: its row is written next.
        self._keeps_steps = bool(self._offer) or context.converses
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

    async def send(self, request: Any, call: Call) -> Output:
        added: list[Message] = []
        usages: list[Usage | None] = []
        results: list[Any] = []
        try:
            await self._loop(request, call, added, usages, results)
        except RowError as error:
            if not added:
                raise
            raise PartialOutputError(str(error), _output(request, added, usages, results)) from error
        return _output(request, added, usages, results)

    async def _loop(
        self, request: Any, call: Call, added: list[Message], usages: list[Usage | None], results: list[Any]
    ) -> None:
        opening = request["system"] + request["messages"]
        for step in range(1, self._max_steps + 1):
            messages = opening + added
            ask = partial(self._model.complete, messages, call, **self._offer)
            completion = await call.step(ask, Completion, key=messages if self._keeps_steps else None)
            added.append(completion.message)
            usages.append(completion.usage)
            if completion.unfinished:
                # Half an answer would pass any check for what must not be said.
                raise RowError(f"the reply of {self._model.name} {completion.unfinished}.")
            if "tool_calls" not in completion.message:
                return
            if step < self._max_steps:
                for asked in completion.message["tool_calls"]:
                    results.append(result := await self._toolbox.answer(asked, request["tools"], call))
                    content = "null" if result is None else as_text(result)
                    added.append({"role": "tool", "tool_call_id": asked["id"], "content": content})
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
