"""Pairs as many expected calls as possible with actual ones.

`fits[i]` has bit `j` set when actual call `j` can stand for expected call `i`. A pairing maps `i` to `j`.
"""

from collections.abc import Iterator, Sequence


def pair_in_any_order(fits: Sequence[int]) -> dict[int, int]:
    """A maximum bipartite matching, by breadth-first augmenting paths."""
    partner: dict[int, int] = {}
    owner: dict[int, int] = {}
    taken = seen = 0
    for start in range(len(fits)):
        reached_from: dict[int, int] = {}
        queue = [start]
        for expected in queue:
            if free := fits[expected] & ~taken:
                actual = _lowest(free)
                taken |= 1 << actual
                while expected != start:
                    released = partner[expected]
                    partner[expected], owner[actual] = actual, expected
                    expected, actual = reached_from[released], released
                partner[start], owner[actual] = actual, start
                # What a failed search saw stays a dead end until the pairing changes.
                seen = 0
                break
            unseen = fits[expected] & ~seen
            seen |= unseen
            for actual in bits(unseen):
                reached_from[actual] = expected
                queue.append(owner[actual])
    return partner


def pair_in_order(fits: Sequence[int]) -> dict[int, int]:
    """A longest common subsequence, with each row of the usual table held in one integer."""
    # Bit j of rows[i] is clear where actual call j lengthens the best pairing of the first i expected calls.
    rows = [-1]
    for mask in fits:
        row = rows[-1]
        rows.append((row + (row & mask)) | (row & ~mask))
    partner = {}
    unused = -1
    for expected in reversed(range(len(fits))):
        gains = ~rows[expected + 1] & unused
        if gains.bit_count() > (~rows[expected] & unused).bit_count():
            partner[expected] = gains.bit_length() - 1
            unused = (1 << partner[expected]) - 1
    return partner


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield _lowest(mask)
        mask &= mask - 1


def _lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1
