"""What one target call or judge call spent on the way, however many requests it took."""

from contextvars import ContextVar

from msgspec import Struct

from evalspec.results import Usage, total_usage


class Meter(Struct, gc=False):
    attempts: int = 0
    waited: float = 0.0
    """Seconds that are not the target's latency: queues, backoff and failed attempts."""
    overhead: Usage | None = None
    """Paid for, but in no output or score: a simulated user's replies, a judge's that gave no verdict."""

    def add_overhead(self, usage: Usage | None) -> None:
        self.overhead = total_usage((self.overhead, usage))


current_meter: ContextVar[Meter] = ContextVar("current_meter")


def meter() -> Meter:
    """The meter of the call in progress. Outside a call, one that nobody reads."""
    return current_meter.get(None) or Meter()
