"""A limit of so many requests in so many seconds, learnt from when a service refuses and relents."""

from collections import deque
from contextlib import suppress
from math import inf

_LARGEST = 20_000
_SHORT_CYCLE = 4
_LONG_CYCLE = 20
_ROUND_LENGTHS = (1, 2, 5, 10, 30, 60)
# Requests do not all take equally long to arrive.
_MARGIN = 0.02
# Tries this far apart, as a share of the time so far, miss the end of a window by under a fifth.
_CLOSE_TRIES = 0.17


class Window:
    """Keeps to the pace of the last cycle: the time from one end of refusals to the next.

    That pace suits a fixed window, a sliding one and a token bucket alike, and no reply says which it is.
    """

    def __init__(self) -> None:
        self._extra = 0.0
        """Requests beyond those known to fit, which find out whether the limit has risen."""
        self._size = 0
        self._seconds = 0.0
        self._starts: deque[float] = deque(maxlen=_LARGEST)
        self._cycle_start = inf
        self._last_refused = -inf
        self._accepted = self._closings = 0
        self.has_held_back = False

    @property
    def is_known(self) -> bool:
        return self._size > 0

    def wait(self, now: float) -> float:
        size = self._size + int(self._extra)
        if not self.is_known or size > len(self._starts):
            return 0.0
        seconds = self._starts[-size] + self._seconds - now
        self.has_held_back |= seconds > 0
        return seconds

    def grow(self, requests: float, caution: float) -> None:
        """A named wait is rounded up to a second, which matters less the longer the window is."""
        self._extra += min(requests / (1 + caution / max(self._seconds, 1)), 1)

    def forget(self) -> None:
        self._size, self.has_held_back = 0, False

    def add(self, start: float) -> None:
        self._starts.append(start)
        self._accepted += 1
        self._cycle_start = min(self._cycle_start, start)

    def take_back(self, start: float) -> None:
        """A refused request used none of the limit."""
        self._extra = 0.0
        self._accepted -= 1
        self._last_refused = start
        with suppress(ValueError):
            self._starts.remove(start)

    def reopened(self, start: float) -> None:
        """The request that began at `start` got through, after a time in which none did."""
        accepted, self._extra = self._accepted - 1, 0.0
        self._closings += 1
        # Too few to measure a pace by, so the cycle goes on.
        if accepted < (_LONG_CYCLE if self.has_held_back else _SHORT_CYCLE):
            return
        seconds = start - self._cycle_start
        # Windows last whole seconds, and the waits that servers name are rounded up.
        is_one_window = self._closings == 1 and not self.has_held_back
        if is_one_window and self._cycle_start + int(seconds) > self._last_refused:
            seconds = int(seconds)
        # If holding back did not help, the cycle measures our own waiting, and the next would add to it.
        is_futile = self.has_held_back and self._closings > accepted / 3
        self._size, self._seconds = 0 if is_futile else accepted, seconds + _MARGIN
        self._cycle_start, self._accepted, self._closings, self.has_held_back = start, 1, 0, False

    def time_to_next_try(self, now: float, closed_for: float, tries: int) -> float:
        """How long to wait when the service does not say.

        Each try risks a refusal, so tries are closer together where the window lets more requests through.
        """
        known = self.wait(now)
        if known > 0:
            return known
        age = now - self._cycle_start
        share = _CLOSE_TRIES if tries < self._accepted / 5 else 30 / max(self._accepted, 15)
        step = max(min(share * age, 2 * closed_for, 30), 1)
        to_round_length = min(
            (length + _MARGIN - age % 60 for length in _ROUND_LENGTHS if length > age % 60), default=inf
        )
        return to_round_length if to_round_length < 1.1 * step else step
