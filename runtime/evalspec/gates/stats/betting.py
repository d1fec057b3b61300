"""Whether a mean will reach its limit, from rows drawn at random without replacement.

One gambler bets that it will, and one that it will not. Each bet is fair or worse if its gambler is wrong, so
by Ville's inequality a wrong gambler's money ever grows 1/risk-fold with a chance of at most `risk`.
"""

import math
from fractions import Fraction

# Each gambler splits the money over these stakes, since the best depends on the distance from the limit.
_STAKES = tuple(0.9 / 2**halvings for halvings in range(6))


class Bet:
    """Scores and the limit are from 0 to 1, and more is better."""

    def __init__(
        self, limit: Fraction, rows: int, *, is_binary: bool, pass_risk: float, fail_risk: float
    ) -> None:
        """`is_binary` promises that every row scores 0 or 1, so that a miss is by a whole row or more."""
        self._limit = limit
        self._need = Fraction(math.ceil(limit * rows)) if is_binary else limit * rows
        self._step = int(is_binary)
        self._left = rows
        # A limit that allows no bad row can be known only from all of them.
        self._pass_risk = pass_risk if self._need < rows else 0
        self._fail_risk = fail_risk
        self._up = self._down = [1.0] * len(_STAKES)
        self._has_score = False

    def add(self, score: Fraction | None) -> bool | None:
        """True once the limit is taken to be met, and False once missed. A skipped row gives None."""
        self._has_score |= score is not None
        # A row that sits on the limit changes the verdict as little as one that is left out.
        value = self._limit if score is None else score
        need, scale = self._need.as_integer_ratio()
        best_if_missed = (need - self._step * scale) / (self._left * scale)
        loss_if_met = (self._left * scale - need) / (self._left * scale)
        if self._pass_risk and best_if_missed > 0:
            self._up = _after(self._up, float(value) / best_if_missed)
        if self._fail_risk and loss_if_met > 0:
            self._down = _after(self._down, (1 - float(value)) / loss_if_met)
        self._need -= value
        self._left -= 1
        if self._need > self._left:
            return False
        if self._has_score and (self._need <= 0 or _has_won(self._up, self._pass_risk)):
            return True
        return False if _has_won(self._down, self._fail_risk) else None


def _after(money: list[float], payout: float) -> list[float]:
    return [each * (1 - stake + stake * payout) for each, stake in zip(money, _STAKES, strict=True)]


def _has_won(money: list[float], risk: float) -> bool:
    return sum(money) * risk >= len(money)
