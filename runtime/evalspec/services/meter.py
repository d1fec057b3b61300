"""What one target call or judge call spent on the way, however many requests it took."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from evalspec.results import Usage, Vote, total_usage


class Meter(Struct, gc=False):
    attempts: int = 0
    further_calls: int = 0
    """Calls that the plan could not count: later steps and turns, a simulated user's, a judge's second."""
    waited: float = 0.0
    """Seconds that are not the target's latency: queues, backoff and failed attempts."""
    overhead: Usage | None = None
    """Paid for, but not counted through an output or score: steps, a judge's replies with no verdict."""
    covers_output: bool = False
    """The output's usage is that of its steps, so it is in `overhead` or in an earlier run."""
    votes: tuple[Vote, ...] = ()
    """Those that a jury cast in an earlier run, and need not cast again."""
    keep_votes: Callable[[list[Vote]], None] = lambda votes: None
    """Puts the votes so far on disk."""
    journalled: Callable[[Any, Callable[[], Awaitable[Any]]], Awaitable[Any]] | None = None
    """In a call of several steps: gives an earlier run's reply to a request, or asks and puts it on disk."""

    def add_overhead(self, usage: Usage | None) -> None:
        self.overhead = total_usage((self.overhead, usage))


current_meter: ContextVar[Meter] = ContextVar("current_meter")


def meter() -> Meter:
    """The meter of the call in progress. Outside a call, one that nobody reads."""
    return current_meter.get(None) or Meter()
