"""Two-sided tests on paired rows, and the correction for making several."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from random import Random

from evalspec.gates.stats.exact import UNROUNDED, exact_total

_EXACT_STEPS = 200_000
_DRAWS = 9_999
_BITS = 24


def mcnemar(lost: int, gained: int) -> float:
    """The exact chance of so uneven a split, if a pair that turns is as likely to turn either way."""
    turned, fewer = lost + gained, min(lost, gained)
    term: float = math.comb(turned, fewer) / 2**turned
    tail = 0.0
    for count in range(fewer, -1, -1):
        tail += term
        term = term * count / (turned - count + 1)
    return min(2 * tail, 1.0)


def tested_change(before: Sequence[float], after: Sequence[float]) -> tuple[int, int]:
    """How far a row's mean moved, as a numerator and a denominator."""
    # Signs can be flipped only if both sides are equally noisy, so both give equally many repeats.
    count = min(len(before), len(after))
    change = UNROUNDED.subtract(exact_total(after[:count]), exact_total(before[:count]))
    numerator, denominator = change.as_integer_ratio()
    return numerator, denominator * count


def whole_multiples(differences: Sequence[Fraction | int]) -> list[int]:
    """Those that are not 0, in a common unit: integers add far quicker than fractions."""
    unit = math.lcm(*{each.denominator for each in differences})
    return [each.numerator * (unit // each.denominator) for each in differences if each]


def sign_flip(differences: Sequence[Fraction | int]) -> float:
    """The chance of a total so far from 0, if each difference is as likely to have the other sign."""
    whole = whole_multiples(differences)
    sizes = Counter(map(abs, whole))
    if len(sizes) <= 1:
        lost = sum(each < 0 for each in whole)
        return mcnemar(lost, len(whole) - lost)
    exact = _counted_flips(sizes, abs(sum(whole)))
    if exact is not None:
        return exact
    squares = sum(each * each for each in whole)
    if len(whole) > 2_000 and 200 * max(sizes) ** 2 < squares:
        # So many differences, none of them dominant, add up to a normal.
        return math.erfc(math.sqrt(sum(whole) ** 2 / (2 * squares)))
    return _drawn_flips(sorted(whole))


def _counted_flips(sizes: Counter[int], observed: int) -> float | None:
    """Exact, by counting the ways to reach each total. None if that would take long."""
    if len(sizes) ** 2 > _EXACT_STEPS:  # Each size adds at least one total.
        return None
    ways, steps = {0: 1.0}, 0
    for size, count in sorted(sizes.items()):
        steps += len(ways) * (count + 1)
        if steps > _EXACT_STEPS or count > 2_000:
            return None
        grown: dict[int, float] = {}
        choices = 1
        for up in range(count + 1):
            shift, chance = (2 * up - count) * size, choices / 2**count
            for total, share in ways.items():
                grown[total + shift] = grown.get(total + shift, 0.0) + share * chance
            choices = choices * (count - up) // (up + 1)
        ways = grown
    return min(math.fsum(share for total, share in ways.items() if abs(total) >= observed), 1.0)


def _drawn_flips(differences: list[int]) -> float:
    """From seeded random signs. Each binary digit of the sizes is one integer, so a draw is a few ANDs."""
    shift = max(max(map(abs, differences)).bit_length() - _BITS, 0)
    sizes = [abs(each) >> shift for each in differences]
    digits = [(bit, int("".join("01"[size >> bit & 1] for size in sizes), 2)) for bit in range(_BITS)]
    digits = [(bit, digit) for bit, digit in digits if digit]
    total = sum(sizes)
    observed = abs(2 * sum(size for size, each in zip(sizes, differences, strict=True) if each > 0) - total)
    random = Random(0)
    as_far = 0
    for _ in range(_DRAWS):
        signs = random.getrandbits(len(sizes))
        as_far += (
            abs(2 * sum([(signs & digit).bit_count() << bit for bit, digit in digits]) - total) >= observed
        )
    return (as_far + 1) / (_DRAWS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that a level holds for all the tests together."""
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(max(floor, (len(p_values) - rank) * p_values[index]), 1.0)
    return adjusted


def fewest_significant_losses(noise: int, level: float) -> int:
    """How many pairs must be lost, beyond `noise` that turn each way, for McNemar's p to reach `level`."""
    candidates = range(64 + 16 * math.isqrt(noise))
    return bisect_left(candidates, True, key=lambda extra: mcnemar(noise + extra, noise) <= level)
