"""What one target call or judge call spent on the way, however many requests it took."""

from contextvars import ContextVar

from msgspec import Struct


class Meter(Struct, gc=False):
    attempts: int = 0
    waited: float = 0.0
    """Seconds that are not the target's latency: queues, backoff and failed attempts."""


current_meter: ContextVar[Meter] = ContextVar("current_meter")


def meter() -> Meter:
    """The meter of the call in progress. Outside a call, one that nobody reads."""
    return current_meter.get(None) or Meter()
