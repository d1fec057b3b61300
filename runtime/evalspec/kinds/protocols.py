"""The shapes of targets and scorers.

Work that waits has two halves. `request` renders everything that the answer depends on as a JSON value, and
`send` sends it. The runner journals a digest of the request in between, which is how any kind is resumed and
reused without knowing of it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds.call import Call
from evalspec.results import Output, ToolCall, Usage, Vote

Scope = dict[str, Any]
"""The names that templates and expressions read: `row`, `params`, `env`, and `output` or `turn`."""


class Case(Struct, gc=False):
    """What a scorer looks at."""

    row: dict[str, Any]
    output: Output
    scope: Scope

    @property
    def answer(self) -> str:
        if self.output.answer is None:
            data = self.output.data
            only_data = data and type(data) is dict and self.output.tool_calls is None
            hint = f", only `data` with {', '.join(data):.80}" if only_data else ""
            raise NotProducedError(f"the agent gave no answer{hint}")
        return self.output.answer

    @property
    def tool_calls(self) -> list[ToolCall]:
        if self.output.tool_calls is None:
            raise RowError(
                self.output.hidden
                or "the target did not report its tool calls. Have it give `tool_calls` or `messages`."
            )
        return self.output.tool_calls


class Finding(Struct, gc=False):
    """A scorer's answer, before `cutoff` and `negate`. The reason says what was found."""

    value: bool | int | float
    reason: str = ""
    votes: list[Vote] | None = None
    usage: Usage | None = None


Check = Callable[[Case], Finding]
"""A scorer that answers at once."""


class TextSearch(partial[Finding]):
    """A `Check` that looks for something in the answer. Negated, it holds for every turn."""


Replay = Callable[[Scope], Output]
"""A target that answers at once, and costs nothing."""


class Unpinned(Struct):
    """From `prepare`, when a service does not say what will answer. Calls are resumed, but never reused."""

    known: Any


class _Caller:
    takes_steps = False
    """`send` puts each paid request through `call.step`, and each reply's usage through `call.spend`."""
    open_files = 1
    """How many sockets and pipes one call holds in the runtime's process."""

    async def prepare(self) -> Any:
        """Runs once, before any row. Returns what else the answers depend on, such as a stored prompt."""
        return None


class Judge(_Caller):
    """A scorer that waits for a service or for user code."""

    def request(self, case: Case) -> Any:
        raise NotImplementedError

    async def send(self, request: Any, call: Call) -> Finding:
        raise NotImplementedError


class Target(_Caller):
    settings: Any = None
    """What each request takes from the environment unasked, such as the server's URL."""

    def request(self, scope: Scope) -> Any:
        raise NotImplementedError

    async def send(self, request: Any, call: Call) -> Output:
        """The runner fills in `latency` for a live target that leaves it out."""
        raise NotImplementedError


class PartialOutputError(RowError):
    """A target failed midway. What it had produced goes into the report, and is not scored."""

    def __init__(self, message: str, output: Output) -> None:
        super().__init__(message)
        self.output = output
