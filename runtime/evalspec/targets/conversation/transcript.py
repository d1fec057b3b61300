"""Joins the outputs of a conversation's turns into one."""

from evalspec.results import Metered, Output, whole_usage
from evalspec.transcripts.outputs import credit_only
from evalspec.transcripts.reading import Message
from evalspec.transcripts.usage import as_metered


class Transcript:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.exchanges: list[tuple[str, str | None]] = []
        """What the user said and what the agent answered, for each turn."""
        self._turns: list[Output] = []

    def say(self, message: str) -> None:
        self.messages.append({"role": "user", "content": message})

    def hear(self, output: Output) -> None:
        """Takes the output of the turn that `say` opened. Its `messages` may repeat earlier turns, or not."""
        said = self.messages[-1]["content"]
        reported = output.messages or []
        added = reported[self._start_of_reply(reported, said) :]
        latest = credit_only(output, added)
        self.messages += added
        if output.answer != latest.answer and output.answer is not None:
            self.messages.append({"role": "assistant", "content": output.answer})
        self.exchanges.append((said, output.answer))
        self._turns.append(output)

    def _start_of_reply(self, messages: list[Message], said: str) -> int:
        users = [index for index, message in enumerate(messages) if message.get("role") == "user"]
        same = [index for index in users if messages[index].get("content") == said]
        if same:
            return same[-1] + 1
        if not users or messages[0].get("role") == "assistant":
            return 0
        # The agent reworded the message. With a user message for each turn, this is its whole history.
        turn = len(self._turns)
        return users[turn if turn < len(users) else 0] + 1

    def output(self) -> Output:
        turns = self._turns
        if not turns:
            return Output(None, None, None, self.messages)
        calls = [call for turn in turns for call in turn.tool_calls or ()]
        latencies = [turn.latency for turn in turns if turn.latency is not None]
        return Output(
            answer=turns[-1].answer,
            tool_calls=None if any(turn.tool_calls is None for turn in turns) else calls,
            trace_id=turns[-1].trace_id,
            messages=self.messages,
            data=turns[-1].data,
            latency=sum(latencies) if len(latencies) == len(turns) else None,
            usage=whole_usage([turn.usage for turn in turns]),
            reasoning=turns[-1].reasoning,
            hidden=next((turn.hidden for turn in turns if turn.hidden), None),
            metered=[part for turn in turns for part in _metered(turn)]
            if any(turn.metered for turn in turns)
            else None,
        )


def _metered(turn: Output) -> list[Metered]:
    return turn.metered or [as_metered(turn.usage)]
