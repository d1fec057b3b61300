"""Numbers as people read them. Rounding never hides a miss."""

from collections.abc import Iterable
from datetime import timedelta

from evalspec.phrases import counted

_MOST_DECIMALS = 17


def figure(value: float, *, unlike: Iterable[float] = (), decimals: int = 2) -> str:
    """The value with as many decimals as tell it from 0, from 1 and from each of `unlike`."""
    others = {0, 1, *unlike} - {value}
    for places in range(decimals, _MOST_DECIMALS + 1):
        text = f"{value:.{places}f}"
        if float(text) not in others:
            return text
    return repr(value)


def decimals_of(*numbers: float | None) -> int:
    """How many decimals write all the numbers in full."""
    known = [number for number in numbers if number is not None]
    exact = (p for p in range(_MOST_DECIMALS) if all(round(number, p) == number for number in known))
    return next(exact, _MOST_DECIMALS)


def interval_text(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{low:.2f}{' to ' if low < 0 else '–'}{high:.2f}"


def duration_text(duration: timedelta) -> str:
    seconds = max(duration.total_seconds(), 0)
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return f"{seconds:.1f} s"
