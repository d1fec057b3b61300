"""The tails of Student's t, the negative binomial and the beta: all are the incomplete beta function."""

import math
from functools import cache

Z = 1.959963984540054
"""The value that a standard normal exceeds 2.5% of the time."""

_TINY = 1e-300


def t_tail(value: float, degrees: float) -> float:
    """The chance that t exceeds the value."""
    tail = _incomplete_beta(degrees / (degrees + value * value), degrees / 2, 0.5) / 2
    return tail if value > 0 else 1 - tail


@cache
def t_critical(degrees: float, tail: float = 0.025) -> float:
    """The value that t exceeds with this chance."""
    low, high = 0.0, 2.0
    while t_tail(high, degrees) > tail:
        low, high = high, 2 * high
    while high - low > 1e-10 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tail(middle, degrees) > tail else (low, middle)
    return high


def negative_binomial_tail(count: float, seen: float, exposure: float) -> float:
    """The chance of `count` or more rare events, in `exposure` times the span in which `seen` happened."""
    if count <= 0:
        return 1.0
    return _incomplete_beta(exposure / (1 + exposure), count, seen) if seen > 0 else 0.0


def beta_floor(a: float, b: float) -> float:
    """The value that a beta distribution falls below 2.5% of the time, to 1/10,000 of its deviation."""
    high = a / (a + b)
    deviation = math.sqrt(high * (1 - high) / (a + b + 1))
    if min(a, b) > 1e5:
        return high - Z * deviation
    low = max(high - 6.25 * deviation, 0.0)  # Cantelli's inequality
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if _incomplete_beta(middle, a, b) < 0.025 else (low, middle)
    return low


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """Regularised, by Lentz's method for the continued fraction."""
    if not 0 < x < 1:
        return float(x >= 1)
    front = math.exp(
        math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    )
    if x < (a + 1) / (a + b + 2):
        return front * _continued_fraction(x, a, b) / a
    return 1 - front * _continued_fraction(1 - x, b, a) / b


def _continued_fraction(x: float, a: float, b: float) -> float:
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1) or _TINY)
    value = lower
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            lower = 1 / (1 + term * lower or _TINY)
            upper = 1 + term / upper or _TINY
            value *= upper * lower
        if abs(upper * lower - 1) < 1e-14:
            break
    return value
