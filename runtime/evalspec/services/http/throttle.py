"""Holds requests back to what a service takes: so many at once, and so many in a window of time."""

import asyncio
from contextlib import suppress
from math import inf

from evalspec.services.http.chance import Chance, Turn
from evalspec.services.http.refusals import LONGEST_WAIT, Refusal
from evalspec.services.http.waits import Quota
from evalspec.services.http.window import Window

# Each success in a row adds more room than the last: one request after 20, and a second after 28.
_GROWTH = 1 / 200
_CAUTION = 20
_GAP_DECAY = 0.7


class Throttle:
    """A refusal means one request fewer at a time. If even a lone request is refused, the crowd was not the
    cause: the service is closed for a while, and one request at a time finds out when it opens.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._clock = asyncio.get_running_loop().time
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()
        self._window = Window()
        self._chance = Chance()
        self._in_flight = self._started = self._successes = self._refusals = self._streak = 0
        self._most_in_flight = self._last_good_most = inf
        self._not_before = self._last_start = -inf
        self._gap = self._last_wait = 0.0
        self._closed_at: float | None = None
        self._lone_refusals = 0
        self._is_rate_limited = False
        self._last_in_quota = inf
        self._quota_read_at = self._quota_reset_at = -inf

    async def enter(self) -> Turn:
        """Waits until a request may start. `leave` must follow."""
        async with self._line:
            while True:
                now = self._clock()
                delay = self._delay(now)
                if delay <= 0:
                    break
                self._changed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(delay, LONGEST_WAIT)):
                        await self._changed.wait()
        # Every call was told to wait, so none was left to be refused alone. A second may be mere rounding.
        is_after_wait = self._last_wait > 1 and now - self._last_start > self._last_wait / 2
        if is_after_wait and not (self._in_flight or self._streak) and self._closed_at is None:
            self._closed_at = now
        self._in_flight += 1
        self._started += 1
        self._last_start = now
        self._gap *= _GAP_DECAY
        self._window.add(now)
        turn = Turn(now, self._started, self._successes, self._refusals, self._in_flight)
        self._chance.started(turn)
        return turn

    def leave(self, turn: Turn) -> None:
        self._chance.left(turn)
        self._in_flight -= 1
        self._changed.set()

    def accepted(self, turn: Turn, quota: Quota | None) -> None:
        self._successes += 1
        if quota and turn.start >= self._quota_read_at:
            self._follow(quota, turn)
        if self._chance.is_shown_by(turn):
            self._most_in_flight = self._last_good_most = inf
            self._window.forget()
        # A request that left before the last refusal says nothing about how things are now.
        if turn.refusals < self._refusals:
            return
        if self._closed_at is not None:
            self._closed_at, self._lone_refusals, self._not_before = None, 0, -inf
            self._most_in_flight = self._last_good_most
            if self._is_rate_limited and quota is None:
                self._window.reopened(turn.start)
        self._streak += 1
        # A request too many costs little, unless it is then told to wait.
        growth, caution = self._streak * _GROWTH, _CAUTION * min(self._last_wait, 1)
        self._window.grow(growth, caution)
        self._most_in_flight += min(growth / (1 + caution), 1)
        if self._window.has_held_back:
            # The pace is what keeps to the limit, so the crowd may return sooner.
            self._most_in_flight += 0.5
        self._last_good_most = self._most_in_flight

    def refused(self, turn: Turn, refusal: Refusal, attempts: int) -> bool:
        """Slows down. Says whether this looks like a limit that will pass, rather than a failure."""
        now = self._clock()
        self._window.take_back(turn.start)
        if self._chance.explains(turn, now, attempts):
            return True
        self._refusals += 1
        is_first_in_a_row = self._streak > 0
        self._streak = 0
        self._is_rate_limited, self._last_wait = refusal.status == 429, refusal.wait
        if self._most_in_flight >= self._in_flight + 1:
            self._most_in_flight = self._in_flight
        self._most_in_flight = max(self._most_in_flight - 1, 1)
        if self._in_flight > 1 or self._successes > turn.successes:
            return True
        # One refusal may be chance, unless there is more to say that the service has closed.
        if is_first_in_a_row and not (refusal.wait or self._window.is_known):
            return True
        if self._closed_at is None:
            self._closed_at = now
        self._lone_refusals += 1
        # Afterwards, the first requests leave a refusal the time to come back before they follow each other.
        self._gap = min(4 * (now - turn.start), 0.5)
        closed_for = now - self._closed_at
        patience_left = self._patience_for(refusal) - closed_for
        if patience_left <= 0:
            return False
        wait = refusal.wait
        # Some services name the same short wait, however much of the window is left.
        if not wait or self._lone_refusals > 2:
            to_next_try = self._window.time_to_next_try(now, closed_for, self._lone_refusals)
            wait = max(wait, min(to_next_try, patience_left))
        self._not_before = now + wait
        return True

    def _patience_for(self, refusal: Refusal) -> float:
        if refusal.status == 429:
            # A window that was closed before our first request opens within its own length.
            return self._patience if self._successes else self._patience * 0.68
        # A gateway also answers 503 when nothing is behind it.
        return self._patience / (4 if self._successes else 30)

    def _follow(self, quota: Quota, turn: Turn) -> None:
        self._last_in_quota = turn.number + quota.remaining
        self._quota_read_at, self._quota_reset_at = turn.start, turn.start + quota.reset
        # A token bucket has room again this soon. A window refuses that one request, and names its wait,
        # but in whole seconds, so a reset that is sooner is waited for.
        if not quota.remaining and quota.limit and quota.reset <= LONGEST_WAIT:
            wait = quota.reset / quota.limit if quota.reset > 1 else quota.reset
            self._not_before = max(self._not_before, turn.start + wait)

    def _delay(self, now: float) -> float:
        if self._in_flight + 1 > self._most_in_flight:
            return inf
        if self._in_flight and self._started >= self._last_in_quota and now < self._quota_reset_at:
            return self._quota_reset_at - now
        paced = self._window.wait(now) if self._closed_at is None else 0
        return max(self._not_before - now, self._last_start + self._gap - now, paced)


class Throttles:
    """What is known of each service's limits. Clients on one event loop may share it.

    `patience` is how many seconds a service may refuse every request for its rate limit. The default
    outlasts a window of a minute.
    """

    def __init__(self, patience: float = 90) -> None:
        self._patience = patience
        self._throttles: dict[tuple[str, str], Throttle] = {}

    def of(self, host: str, model: str) -> Throttle:
        """Providers limit each model by itself."""
        if (host, model) not in self._throttles:
            self._throttles[host, model] = Throttle(self._patience)
        return self._throttles[host, model]
