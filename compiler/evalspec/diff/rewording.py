"""New rows that are an old row with its words in another order, or with a few more."""

from collections.abc import Callable, Collection, Iterator
from itertools import accumulate

from evalspec.diff.row_index import Values
from evalspec.diff.side import Side
from evalspec.plan.fingerprints import encode_sorted

_MOST_ADDED = 3
_FEWEST_KEPT = 4

_Pick = Callable[[Values], Values]


def reworded(side: Side, added: Collection[str], telling: _Pick, read: _Pick) -> dict[str, str]:
    """The original of each. Only the longest text that the agent is asked may differ, of all that is `read`.

    A row stands for the sum of its words' hashes, so that words can be taken off without comparing pairs.
    """
    originals: dict[int, str] = {}
    for row in side.rows():
        if row.id not in added:
            rest, words = _split(telling(row.values), read(row.values))
            if len(words) >= _FEWEST_KEPT:
                originals.setdefault(rest + sum(map(hash, words)), row.id)
    found = {}
    for row in side.rows() if originals else ():
        if row.id in added:
            rest, words = _split(telling(row.values), read(row.values))
            if keys := [rest + each for each in _shortened(words) if rest + each in originals]:
                found[row.id] = originals[keys[0]]
    return found


def _split(told: Values, read: Values) -> tuple[int, list[str]]:
    texts = {name: each for name, each in sorted(told.items()) if isinstance(each, str)}
    column = max(texts, key=lambda name: len(texts[name]), default="")
    words = [word.rstrip(".,;:!?") for word in texts.get(column, "").casefold().split()]
    return hash(encode_sorted(read | {column: None})), words


def _shortened(words: list[str]) -> Iterator[int]:
    """The sums without a few words in a row, or at both ends. A number makes it another question."""
    sums, count = [0, *accumulate(map(hash, words))], len(words)
    numbers = [0, *accumulate(not word.isalpha() and any(map(str.isdigit, word)) for word in words)]
    yield sums[count]
    for size in range(1, min(_MOST_ADDED, count // 3) + 1):
        for start in range(count - size + 1):
            if numbers[start] == numbers[start + size]:
                yield sums[count] - sums[start + size] + sums[start]
        for start in range(1, size):
            if numbers[(end := count - size + start)] - numbers[start] == numbers[count]:
                yield sums[end] - sums[start]
