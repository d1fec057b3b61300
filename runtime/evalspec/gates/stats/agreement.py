"""Cohen's kappa."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

Ratings = Sequence[tuple[float, float, Fraction]]
"""One rater's category, the other's, and the weight of that pair."""


def kappa(ratings: Ratings) -> Fraction | None:
    """None when both raters use one and the same category."""
    by_chance = disagreement_by_chance(ratings)
    if not by_chance:
        return None
    wrong = sum(weight for one, other, weight in ratings if one != other)
    return 1 - wrong / (by_chance * sum(weight for _, _, weight in ratings))


def disagreement_by_chance(ratings: Ratings) -> Fraction:
    first: defaultdict[float, Fraction] = defaultdict(Fraction)
    second: defaultdict[float, Fraction] = defaultdict(Fraction)
    for one, other, weight in ratings:
        first[one] += weight
        second[other] += weight
    total = sum(first.values(), Fraction())
    return 1 - sum(weight * second[category] for category, weight in first.items()) / (total * total)
