"""Finds the name that a misspelt one was meant to be."""

from collections.abc import Iterable

_LONGEST_WORD = 100


def did_you_mean(word: str, candidates: Iterable[str]) -> str | None:
    """The closest candidate, if any is close. Case, spaces, dashes and underscores do not count."""
    from difflib import get_close_matches

    by_spelling = {_plain(candidate): candidate for candidate in sorted(candidates, reverse=True)}
    plain = _plain(word)
    close = get_close_matches(plain, by_spelling, n=1, cutoff=0.66) or [
        spelling for spelling in by_spelling if len(plain) > 3 and spelling.startswith(plain)
    ]
    return by_spelling[close[-1]] if close else None


def advice(word: str, candidates: Iterable[str], plural: str) -> str | None:
    """A sentence with the closest candidate, or else with the first few."""
    known = list(candidates)
    if close := did_you_mean(word, known):
        return f"Did you mean `{close}`?"
    if not known:
        return None
    return f"The {plural} are {', '.join(known[:30])}{', …' if len(known) > 30 else '.'}"


def _plain(word: str) -> str:
    return word[:_LONGEST_WORD].casefold().replace("_", "").replace("-", "").replace(" ", "")
