"""A model that plays the user."""

from functools import partial
from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, Scope
from evalspec.providers.model import Completion, Model
from evalspec.transcripts.reading import Message

END = "[END]"

_ROLE = (
    "You play a person who is chatting with an AI assistant. Write only that person's next message, briefly "
    "and in their voice. Never act as the assistant. Give details when they are asked for, and make up no "
    "facts beyond those below. When the goal has been reached, or the assistant clearly will not or cannot "
    f"reach it, write {END} and nothing else."
)


class SimulatedUser:
    def __init__(self, options: Options, context: Context) -> None:
        self.max_turns: int = options.get("max_turns", 10)
        self._model = Model(options, context)
        self._brief = {name: options.text(name) for name in ("persona", "goal") if name in options}

    def request(self, scope: Scope) -> dict[str, Any]:
        brief = {name: render(scope) for name, render in self._brief.items()}
        if not brief["goal"].strip():
            raise RowError("the simulated user's `goal` is blank. Give this row one.")
        parts = [_ROLE, *(f"The person's {name}:\n{text}" for name, text in brief.items())]
        return {**self._model.settings, "system": "\n\n".join(parts)}

    async def speak(
        self, request: dict[str, Any], exchanges: list[tuple[str, str | None]], call: Call
    ) -> tuple[str, bool]:
        """The next message, which may be blank, and whether it is the last. The user sees no tool call."""
        messages: list[Message] = [
            {"role": "system", "content": request["system"]},
            {"role": "user", "content": "(The chat is open. Write your first message.)"},
        ]
        for said, answer in exchanges:
            messages.append({"role": "assistant", "content": said})
            messages.append({"role": "user", "content": answer or "(The assistant wrote nothing.)"})
        ask = partial(self._model.complete, self._model.api.encode(messages), call)
        completion = await call.step(ask, Completion, key=("user", messages), is_latency=False)
        if completion.unfinished:
            raise RowError(f"its reply {completion.unfinished}.")
        if self._model.api.has_refused(completion.message):
            raise RowError("it refused the role. Reword its `goal` or `persona`, or use another model.")
        # In "Yes, go ahead. [END]" the agent is still owed the yes.
        message, ended, _ = self._model.text(completion).strip().partition(END)
        if not message and not (ended and exchanges):
            raise RowError("it wrote no message. Make its `goal` clearer, or use a stronger model.")
        return message.strip(), bool(ended)
