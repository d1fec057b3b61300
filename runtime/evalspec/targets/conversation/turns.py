"""Calls the target once for each turn of a conversation."""

from typing import Any
from uuid import uuid4

from evalspec.errors import FatalError, NotProducedError, RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target, parse_embedded_json
from evalspec.results import Output
from evalspec.targets.conversation.simulated_user import SimulatedUser
from evalspec.targets.conversation.transcript import Transcript
from evalspec.transcripts.reading import Message


class Conversation(Target):
    takes_steps = True

    def __init__(self, target: Target, options: Options, context: Context) -> None:
        self._target = target
        self.settings = target.settings
        self._reads_turn = False
        self._constants = context.constants
        self._env = {name: context.constants["env"].get(name) for name in context.plan.target.env}
        self._turns = options.template("turns") if "turns" in options else lambda scope: []
        self._user = SimulatedUser(options.within("user"), context) if "user" in options else None

    async def prepare(self) -> Any:
        return await self._target.prepare()

    def request(self, scope: Scope) -> Any:
        turns = _script(self._turns(scope))
        if not turns and self._user is None:
            raise RowError("the target's `turns` is empty. Give this row at least one message.")
        given: Scope = {name: scope[name] for name in ("row", "state") if name in scope}
        first = {"role": "user", "content": turns[0] if turns else "Hello"}
        opening = self._turn_request(given, [first], 0, "conversation")
        later = [first, {"role": "assistant", "content": "Yes?"}, first | {"content": "Go on"}]
        if not self._reads_turn and opening == self._turn_request(given, later, 1, "another"):
            raise FatalError(
                "the target would be sent the same request on every turn of a conversation. "
                'Pass it "{{ turn.message }}" or "{{ turn.messages }}".'
            )
        self._reads_turn = True
        return {
            "turns": turns,
            "user": self._user.request(scope) if self._user else None,
            # Later turns are rendered from the row and the environment, so any change in those counts.
            **given,
            "env": self._env,
            # Never sent. It brings in what only the target knows, such as its effective URL.
            "opening": opening,
        }

    def _turn_request(self, given: Scope, messages: list[Message], index: int, conversation_id: str) -> Any:
        turn = {
            "message": messages[-1]["content"],
            "messages": list(messages),
            "index": index,
            "conversation_id": conversation_id,
        }
        return self._target.request(
            self._constants | {"row": given["row"], "state": given.get("state"), "turn": turn}
        )

    async def send(self, request: Any, call: Call) -> Output:
        transcript, conversation_id = Transcript(), str(uuid4())
        index, last = 0, False
        try:
            while not last:
                message, last = await self._next_message(request, transcript, call)
                if not message:
                    break
                transcript.say(message)
                turn = self._turn_request(request, transcript.messages, index, conversation_id)
                await call.make(self._target, turn, transcript.hear)
                index += 1
        except (RowError, NotProducedError) as error:
            if isinstance(error, PartialOutputError):
                transcript.hear(error.output)
            raise PartialOutputError(f"turn {index + 1}: {error}", transcript.output()) from error
        return transcript.output()

    async def _next_message(self, request: Any, transcript: Transcript, call: Call) -> tuple[str, bool]:
        index = len(transcript.exchanges)
        if index < len(request["turns"]):
            return request["turns"][index], False
        if self._user is None or index >= self._user.max_turns:
            return "", True
        try:
            return await self._user.speak(request["user"], transcript.exchanges, call)
        except RowError as error:
            raise RowError(f"the simulated user failed: {error}") from error


def _script(turns: Any) -> list[str]:
    turns = parse_embedded_json(turns)
    if not isinstance(turns, list):
        raise RowError("the target's `turns` is no list. Give a list of the user's messages.")
    script = []
    for number, turn in enumerate(turns, 1):
        text = turn.get("content") if isinstance(turn, dict) and turn.get("role") == "user" else turn
        if type(text) not in (str, int, float) or not str(text).strip():
            raise RowError(
                f"item {number} of the target's `turns` is blank or no text. List the user's messages only."
            )
        script.append(str(text))
    return script
