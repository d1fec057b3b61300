"""95% confidence intervals for a mean."""

import math

from evalspec.gates.stats.distributions import Z, beta_floor, t_critical

Interval = tuple[float, float]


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


def ranged_interval(mean: float, variance: float, size: int, seen: Interval, scale: Interval) -> Interval:
    """For values on a `scale`, of which the lowest and the highest were `seen`.

    Rare bad scores are often missing from a sample, so each end allows for one more value at that end of the
    scale. For values that lie only at the ends, this is Clopper and Pearson's interval.
    """
    return (
        _towards(scale[0], seen[1], mean, variance, size),
        _towards(scale[1], seen[0], mean, variance, size),
    )


def _towards(end: float, farthest: float, mean: float, variance: float, size: int) -> float:
    """Fits a beta distribution to the mean of the values and `end` under uniformly random weights."""
    width = farthest - end
    if not width:
        return end
    share = min(max((mean - end) / width, 1 / size), 1.0)
    centre = share * size / (size + 1)
    spread = (variance / width / width * (size - 1) + share * centre) / (size + 1)
    weight = max(centre * (1 - centre) * (size + 2) / spread - 1, size + 1)
    return end + width * beta_floor(centre * weight, (1 - centre) * weight)


def paired_shares(gained: int, lost: int, pairs: int) -> Interval:
    """Bonett and Price's interval for the change in a share, from the pairs that turned each way."""
    up, down = (gained + 1) / (pairs + 2), (lost + 1) / (pairs + 2)
    reach = Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return max(up - down - reach, -1.0), min(up - down + reach, 1.0)
