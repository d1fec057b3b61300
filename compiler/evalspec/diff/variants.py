"""Two suites, variant by variant. Each variant is a run that must pass."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from evalspec.compiler import Compilation
from evalspec.diff.model import EFFECTS, Change, SuiteDiff
from evalspec.diff.side import Side
from evalspec.diff.wording import some
from evalspec.plan import fingerprints

Sides = Mapping[str | None, Side]
"""By variant. A suite without variants has one, under None."""
Compare = Callable[[Side, Side], SuiteDiff]

_NO_BASELINE = "CI keeps a baseline for each variant, so max_drop is not checked"


def sides_of(suite: Compilation, side: Callable[[Compilation], Side]) -> Sides:
    return {name: side(each) for name, each in suite.variants.items()} or {None: side(suite)}


def compare_variants(old: Sides, new: Sides, compare: Compare) -> SuiteDiff:
    """A change to all variants is listed once. Any other names its variants."""
    origins = _origins(old, new)
    diffs = {
        name: compare(old[origins[name]], side) if name in origins else _closest(old, side, compare)
        for name, side in new.items()
    }
    found: dict[Change, list[str]] = {}
    for name, diff in diffs.items():
        for change in diff.changes:
            # A new variant is another agent, which goes without saying.
            if name in origins or name is None or change.effect in ("weaker", "review"):
                found.setdefault(change, []).append(name or "")
    changes = [
        change if len(names) >= len(origins or new) and set(origins) <= {*names, None} else _in(change, names)
        for change, names in found.items()
    ]
    changes += _membership(old, new, origins)
    return replace(
        next(iter(diffs.values())),
        changes=sorted(changes, key=lambda each: EFFECTS.index(each.effect)),
        not_checked=list(dict.fromkeys(line for diff in diffs.values() for line in diff.not_checked)),
    )


def _origins(old: Sides, new: Sides) -> dict[str | None, str | None]:
    """The old name of each variant that was there before: its own, or that of the very same plan."""
    origins = {name: name for name in new if name in old}
    gone = {fingerprints(side.plan).plan: name for name, side in old.items() if name not in new}
    for name, side in new.items():
        if gone and name not in origins and fingerprints(side.plan).plan in gone:
            origins[name] = gone.pop(fingerprints(side.plan).plan)
    return origins


def _closest(old: Sides, new: Side, compare: Compare) -> SuiteDiff:
    """A new variant needs no review if it is questioned and graded as one of the old ones was."""
    diffs = []
    for side in old.values():
        diff = compare(side, new)
        if not _grave(diff):
            return diff
        diffs.append(diff)
    return min(diffs, key=_grave)


def _grave(diff: SuiteDiff) -> int:
    return sum(change.effect in ("weaker", "review") for change in diff.changes)


def _in(change: Change, names: list[str]) -> Change:
    return replace(change, message=f"{change.message} (variant{'s' * (len(names) > 1)} {some(names)})")


def _membership(old: Sides, new: Sides, origins: Mapping[str | None, str | None]) -> Iterator[Change]:
    any_side = next(iter(new.values()))
    for name, side in old.items():
        if name in origins.values():
            continue
        if name is not None:
            detail = "its run no longer has to pass"
            yield any_side.change("weaker", ("variants",), f"variant {name}", "removed", [detail])
        else:
            details = ["a suite with variants runs only those", _NO_BASELINE if side.has_max_drop else None]
            yield any_side.change("review", ("variants",), "suite", "no longer runs as it stood", details)
    for name, side in new.items():
        subject, path = (f"variant {name}", ("variants", name)) if name else ("suite", ("evalspec",))
        if name not in origins:
            if name is not None:
                yield side.change("stricter", path, subject, "added")
        elif origins[name] != name:
            origin = origins[name]
            cause = _NO_BASELINE if old[origin].has_max_drop else None
            message = f"was the variant {origin}" if origin else "was the suite without variants"
            yield side.change("review" if cause else "neutral", path, subject, message, [cause])
