"""Cohen's kappa."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction


def kappa(weights: Iterable[tuple[float, float, Fraction]]) -> Fraction | None:
    """From (one rating, the other, weight). None when both raters use one and the same category."""
    first: defaultdict[float, Fraction] = defaultdict(Fraction)
    second: defaultdict[float, Fraction] = defaultdict(Fraction)
    agreed = Fraction()
    for one, other, weight in weights:
        first[one] += weight
        second[other] += weight
        if one == other:
            agreed += weight
    total = sum(first.values())
    by_chance = sum(weight * second[category] for category, weight in first.items())
    room = total * total - by_chance
    return (agreed * total - by_chance) / room if room else None
