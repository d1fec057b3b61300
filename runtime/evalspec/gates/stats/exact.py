"""Numbers as the decimals that they were written as, so that three scores of 0.7 have the mean 0.7."""

import sys
from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce

UNROUNDED = Context(prec=MAX_PREC)


def as_decimal(number: float) -> Decimal:
    return Decimal(repr(number) if isinstance(number, float) else number)


def exact(number: float) -> Fraction:
    return Fraction(as_decimal(number))


def exact_total(numbers: Sequence[float]) -> Decimal:
    return as_decimal(numbers[0]) if len(numbers) == 1 else reduce(UNROUNDED.add, map(as_decimal, numbers))


def exact_mean(numbers: Sequence[float]) -> Fraction:
    numerator, denominator = exact_total(numbers).as_integer_ratio()
    return Fraction(numerator, denominator * len(numbers))


def as_float(number: Fraction) -> float:
    """The nearest finite float."""
    try:
        return float(number)
    except OverflowError:
        return sys.float_info.max if number > 0 else -sys.float_info.max
