"""95% confidence intervals for a mean."""

import math
from functools import cache

Interval = tuple[float, float]

Z = 1.959963984540054
_EXPANSION_FROM = 100


def wilson(share: float, size: float) -> Interval:
    centre = share + Z * Z / (2 * size)
    reach = Z * math.sqrt(share * (1 - share) / size + (Z / (2 * size)) ** 2)
    scale = 1 + Z * Z / size
    return (centre - reach) / scale if share > 0 else 0.0, (centre + reach) / scale if share < 1 else 1.0


def clustered_wilson(share: float, variance: float, rows: int, scores: int) -> Interval:
    """Wilson's interval for as many independent scores as would be this precise.

    `variance` is that of the rows' means. Repeats that always agree count once, and none counts twice.
    """
    spread = share * (1 - share)
    if scores == rows or rows == 1 or not spread:
        return wilson(share, rows)
    size = spread * rows / variance * (Z / t_critical(rows - 1)) ** 2 if variance else scores
    return wilson(share, min(max(size, rows), scores))


def t_interval(mean: float, variance: float, size: int) -> Interval | None:
    if size < 2:
        return None
    reach = t_critical(size - 1) * math.sqrt(variance / size)
    return (mean - reach, mean + reach) if math.isfinite(abs(mean) + reach) else None


@cache
def t_critical(degrees: int) -> float:
    """The value that Student's t exceeds 2.5% of the time."""
    if degrees >= _EXPANSION_FROM:
        # Fisher's expansion, good to ten digits from here on.
        terms = (
            (Z**3 + Z) / 4,
            (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
            (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
            (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
        )
        return Z + sum(term / degrees**power for power, term in enumerate(terms, 1))
    low, high = Z, 13.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if _t_within(middle, degrees) < 0.95 else (low, middle)
    return high


def _t_within(value: float, degrees: int) -> float:
    """The chance that t lies between -value and value, by the finite series for whole degrees."""
    angle = math.atan(value / math.sqrt(degrees))
    cosine, odd = math.cos(angle), degrees % 2
    term, series = cosine if odd else 1.0, 0.0
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
