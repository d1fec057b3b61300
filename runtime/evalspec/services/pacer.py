"""The ceiling that `run.rate_limit` sets, shared by every request of a run."""

from time import monotonic

from evalspec.services.timing import Timing


class Pacer:
    def __init__(self, requests_a_minute: float | None) -> None:
        self._next_start = 0.0
        self.set_rate(requests_a_minute)

    def set_rate(self, requests_a_minute: float | None) -> None:
        self._gap = 60 / requests_a_minute if requests_a_minute else 0.0

    async def wait(self, timing: Timing) -> None:
        """Returns when the next request may start."""
        if not self._gap:
            return
        import asyncio

        now = monotonic()
        start = max(now, self._next_start)
        self._next_start = start + self._gap
        await asyncio.sleep(start - now)
        timing.waited += monotonic() - now
