"""A model with instructions and tools, and the loop that runs the calls that it makes."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target
from evalspec.providers.api import Item, ToolRequest, ToolResult
from evalspec.providers.media import with_media
from evalspec.providers.model import Completion, Model
from evalspec.results import Metered, Output
from evalspec.targets._inputs import input_messages
from evalspec.targets._tools import Toolbox
from evalspec.transcripts.messages import add_messages
from evalspec.transcripts.outputs import output_of, set_usage
from evalspec.transcripts.reading import Reading, to_text


class AgentLoop(Target):
    takes_steps = True

    def __init__(self, options: Options, context: Context, api: str) -> None:
        self._model = Model(options, context, api=api)
        self.settings = self._model.settings
        self._toolbox = Toolbox(options, context)
        # A lone reply needs no line of its own in the journal: its row is written next.
        self._keeps_steps = (
            bool(self._toolbox.definitions) or context.converses or "tools" in options.get("body", {})
        )
        self._max_steps: int = options["max_steps"]
        self._system = options.text("system") if "system" in options else None
        self._messages = input_messages(options, context)
        self._earlier_turns: WeakKeyDictionary[Call, tuple[int, list[Item]]] = WeakKeyDictionary()
        """For each conversation, how many messages it has had, and those as the provider wrote them."""

    def request(self, scope: Scope) -> Any:
        return {
            **self._model.settings,
            "system": [{"role": "system", "content": self._system(scope)}] if self._system else [],
            "messages": self._messages(scope),
            "tools": self._toolbox.bind(scope),
        }

    async def send(self, request: Any, call: Call) -> Output:
        encode = self._model.api.encode
        heard, items = self._earlier_turns.get(call) or (0, encode(request["system"]))
        items = items + encode(request["messages"][heard:])
        # Answers and calls in the history that we send are not this model's, so they are not read.
        reading = Reading(allows_new_items=self._model.api.adds_items)
        metered: list[Metered] = []
        try:
            await self._loop(items, request["tools"], call, reading, metered)
        except RowError as error:
            if not metered:
                raise
            raise PartialOutputError(str(error), self._output(request, reading, metered)) from error
        output = self._output(request, reading, metered)
        self._earlier_turns[call] = len(request["messages"]) + len(reading.messages), items
        return output

    async def _loop(
        self, items: list[Item], bound: dict[str, Any], call: Call, reading: Reading, metered: list[Metered]
    ) -> None:
        model, api = self._model, self._model.api
        for step in range(1, self._max_steps + 1):
            sent = list(items)
            ask = partial(model.complete, sent, call, self._toolbox.definitions)
            completion = await call.step(ask, Completion, key=sent if self._keeps_steps else None)
            items += api.items(completion.message)
            add_messages(api.items(completion.message), reading)
            metered += completion.metered
            if completion.is_paused:
                continue
            if completion.unfinished:
                raise RowError(f"the reply of {model.name} {completion.unfinished}.")
            requests = api.tool_requests(completion.message)
            if not requests:
                return
            if step < self._max_steps:
                items += api.tool_results([await self._run(each, bound, call, reading) for each in requests])
        raise RowError(
            f"{model.name} was still calling tools after {self._max_steps} steps. "
            "If the task needs more, raise the target's `max_steps`."
        )

    async def _run(
        self, asked: ToolRequest, bound: dict[str, Any], call: Call, reading: Reading
    ) -> ToolResult:
        """The model's own mistakes go back to it, as in production."""
        mistake = self._toolbox.mistake(asked)
        result = {"error": mistake} if mistake else await self._toolbox.run(asked, bound, call)
        reading.add_result(asked.id, result, mistake)
        return ToolResult(asked.id, with_media(to_text(result), None), has_failed=bool(mistake))

    def _output(self, request: Any, reading: Reading, metered: list[Metered]) -> Output:
        output = output_of(reading)
        output.messages = request["messages"] + reading.messages
        set_usage(output, metered)
        self._model.prices.apply(output)
        return output
