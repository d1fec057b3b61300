"""Tells the refusals of an overloaded service, which come whatever we send, from those of a limit."""

from math import inf

from msgspec import Struct

# Requests that overtake each other on the way give a false hint now and then, so hints fade.
_HINT_DECAY = 0.85
_FIRST_HINT = 0.4
_ENOUGH_HINTS = 1.5
_WARINESS = 1.7
_LONG_SPELL = 50
_MOST_TEST_GAP = 32
_SHARE_DECAY = 0.97
# At full speed, the odds of a refusal may be this many times what they were before.
_TOLERANCE = 2
_MOST_ODDS = 1.2
_UNLUCKY_STREAK = 8


class Turn(Struct):
    start: float
    number: int
    successes: int
    refusals: int
    crowd: int
    """How many were in flight at its start, itself included, and have not been refused."""
    refused_crowd: float = inf
    """The crowd of the request just before it, if that was refused at about the same time."""


class Chance:
    """A limit that refuses one request refuses the next too, if that comes at once and in no smaller a crowd.

    Each time that the next gets through instead is a hint of chance. After a few hints, refusals are let
    pass, for as long as going at full speed does not raise their share.
    """

    def __init__(self) -> None:
        self._allowance = 0.0
        """How many more refusals to let pass. Successes add to it."""
        self._hints, self._enough_hints = 0.0, _ENOUGH_HINTS
        # The first replies are too few to judge a share by, so the count begins on the generous side.
        self._refused, self._accepted = 2.0, 0.0
        self._good_crowd = self._last_number = self._since_test = 0
        self._test_gap = 2
        self._in_flight: dict[int, Turn] = {}
        self._last_refused = (0, -inf)

    def started(self, turn: Turn) -> None:
        crowd, until = self._last_refused
        if turn.start <= until:
            turn.refused_crowd = crowd
        self._in_flight[turn.number] = turn
        self._last_number, self._last_refused = turn.number, (0, -inf)

    def left(self, turn: Turn) -> None:
        del self._in_flight[turn.number]

    def is_shown_by(self, turn: Turn) -> bool:
        """Notes a success, and says whether to undo the slowing down."""
        is_hint = turn.refused_crowd <= max(turn.crowd, self._good_crowd)
        self._good_crowd = turn.crowd
        self._since_test += 1
        most_allowance = _UNLUCKY_STREAK + turn.crowd
        if self._allowance > 0:
            odds = min(_TOLERANCE * self._refused / self._accepted, _MOST_ODDS)
            self._allowance = min(self._allowance + odds, most_allowance)
            if self._since_test > _LONG_SPELL:
                self._enough_hints = _ENOUGH_HINTS
            return False
        self._count(is_refused=False)
        if is_hint:
            # The first requests open their connections together, and arrive in any order.
            self._hints += 1 if turn.successes else _FIRST_HINT
            self._test_gap = 0
        if self._hints < self._enough_hints:
            return False
        self._allowance, self._hints = most_allowance, 0
        # A quick token bucket gives hints too. Unless full speed lasts, it takes more to try it again.
        self._enough_hints *= _WARINESS
        return True

    def explains(self, turn: Turn, now: float, attempts: int) -> bool:
        """Notes a refusal, and says whether to go on as before."""
        for other in self._in_flight.values():
            other.crowd -= other.number > turn.number
        if turn.number == self._last_number:
            self._last_refused = turn.crowd, now + (now - turn.start)
        elif turn.number + 1 in self._in_flight:
            self._in_flight[turn.number + 1].refused_crowd = turn.crowd
        if attempts >= _UNLUCKY_STREAK:
            return False
        if self._allowance > 0:
            self._allowance -= 1
            return True
        self._count(is_refused=True)
        self._hints *= _HINT_DECAY
        if turn.crowd == 1:
            self._enough_hints = min(self._enough_hints, _WARINESS * _ENOUGH_HINTS)
        # Slowing down would give no hints, so a refusal is let pass as a test, ever more rarely.
        if turn.crowd > self._good_crowd or self._since_test < self._test_gap:
            return False
        self._since_test, self._test_gap = 0, min(max(2 * self._test_gap, 1), _MOST_TEST_GAP)
        return True

    def _count(self, *, is_refused: bool) -> None:
        self._refused = _SHARE_DECAY * self._refused + is_refused
        self._accepted = _SHARE_DECAY * self._accepted + (not is_refused)
