"""Rows that went, changed or came. Only the columns that the suite reads count."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from evalspec.compiler.source.nodes import display_path
from evalspec.compiler.workspace import settled
from evalspec.datasets import Row
from evalspec.datasets.model import without_checks
from evalspec.diff.limits import limits_of
from evalspec.diff.model import Change, Effect
from evalspec.diff.row_index import RowIndex, Values, picker
from evalspec.diff.side import Side
from evalspec.diff.wording import before_and_after, some
from evalspec.phrases import counted
from evalspec.plan.fingerprints import encode_sorted
from evalspec.plan.model import LEAST_PAIRED_PERCENT

_MOST_SHOWN = 5


def row_changes(old: Side, new: Side) -> Iterator[Change]:
    # A column that only a new scorer reads cannot help an old threshold.
    read = old.grading_columns | old.target_columns | new.target_columns
    before, after = (RowIndex(side, read, _telling(old, side)) for side in (old, new))
    edited = [key for key, each in after.contents.items() if before.contents.get(key, each) != each]
    if edited and old.plan.dataset.checks and old.plan.dataset.checks == new.plan.dataset.checks:
        edited = _beyond_checks(before, after, edited)
    removed, added, renamed = _match(before, after)
    copies = _copies(after, added)
    fresh = [key for key in added if key not in copies]
    has_max_drop = old.has_max_drop
    old_rows = before.fetch({*edited[:_MOST_SHOWN], *removed[:_MOST_SHOWN]})
    rows = after.fetch({*edited[:_MOST_SHOWN], *list(copies)[:1], *fresh[:1], *list(renamed)[:1]})

    def change(effect: Effect, ids: list[str], message: str, details: Iterable[str]) -> Change:
        found = new.change(effect, ("dataset",), "dataset", f"{counted(len(ids), 'row')} {message}", details)
        row = None if ids is removed else rows[ids[0]][0]
        if row is None or row.file is None:
            return found
        return replace(found, file=display_path(settled(new.folder / row.file)), line=row.line)

    if removed:
        lines = [f"{key}: {_preview(old_rows[key][0])}" for key in removed[:_MOST_SHOWN]]
        yield change("review", removed, f"removed, of {len(before.contents):,}", _and_more(lines, removed))
    if edited:
        lines = [f"{key}: {_edit(old_rows[key], rows[key])}" for key in edited[:_MOST_SHOWN]]
        yield change("review", edited, "edited", _and_more(lines, edited))
    if copies:
        pairs = some([f"{copy} repeats {original}" for copy, original in copies.items()])
        yield change(
            "review", list(copies), "added as a copy", [pairs, "copies of easy rows outweigh failures"]
        )
    eased = list(_eased_by_more_rows(old)) if fresh else []
    if eased:
        yield change("review", fresh, "added", [some(fresh), f"more rows alone can meet {some(eased)}"])
    elif fresh and has_max_drop and 100 * len(before.contents) < LEAST_PAIRED_PERCENT * len(after.contents):
        cause = (
            f"under {LEAST_PAIRED_PERCENT}% of the rows pair with the baseline, so max_drop cannot be checked"
        )
        yield change("review", fresh, "added", [some(fresh), cause])
    elif fresh:
        yield change("neutral", fresh, "added", [some(fresh)])
    if renamed:
        details = [some([f"{was} → {now}" for now, was in renamed.items()])]
        if has_max_drop:
            details.append("they no longer pair with the baseline, so max_drop leaves them out")
        yield change("review" if has_max_drop else "neutral", list(renamed), "with a new id", details)


def _beyond_checks(before: RowIndex, after: RowIndex, edited: list[str]) -> list[str]:
    """The rows with an edit to something else than their checks, which are compared one by one."""

    def rest(index: RowIndex) -> dict[str, bytes]:
        dataset, found = index.side.plan.dataset, index.fetch(set(edited))
        return {
            key: encode_sorted([without_checks(row.values, dataset) for row in rows])
            for key, rows in found.items()
        }

    was, now = rest(before), rest(after)
    return [key for key in edited if was[key] != now[key]]


def _telling(old: Side, side: Side) -> Callable[[Values], Values]:
    """What tells a row from its copy: what a live agent is asked, or else all that the suite reads."""
    labels = (side.plan.dataset.id or "id", side.plan.dataset.trial, *side.plan.dataset.checks)
    is_asked = old.target_rules.is_live and old.target_columns.difference(labels)
    return picker(old.target_columns if is_asked else old.target_columns | old.grading_columns, labels)


def _match(before: RowIndex, after: RowIndex) -> tuple[list[str], list[str], dict[str, str]]:
    """The ids that went and came, and the old id of each row that only got a new one."""
    gone: dict[bytes, list[str]] = {}
    for key, content in reversed(before.contents.items()):
        if key not in after.contents:
            gone.setdefault(content, []).append(key)
    added, renamed = [], {}
    for key, content in after.contents.items():
        if key in before.contents:
            continue
        if twins := gone.get(content):
            renamed[key] = twins.pop()
        else:
            added.append(key)
    left = {key for keys in gone.values() for key in keys}
    return [key for key in before.contents if key in left], added, renamed


def _copies(after: RowIndex, added: list[str]) -> dict[str, str]:
    is_new = set(added)
    first = {each: key for key, each in reversed(after.likeness.items()) if key not in is_new}
    originals = {key: first.setdefault(after.likeness[key], key) for key in added if key in after.likeness}
    return {key: original for key, original in originals.items() if original != key}


def _eased_by_more_rows(old: Side) -> Iterator[str]:
    for limit in limits_of(old, old.gates):
        extent = None if limit.boolean else old.plan.scorers[limit.scorer].range
        never_negative = limit.boolean or (extent is not None and extent.min is not None and extent.min >= 0)
        grows = limit.metric == "sum" and (
            limit.bound == "min" or (limit.bound == "max" and not never_negative)
        )
        if grows or limit.one_score_can_meet:
            yield f"the {limit.bound} on the {limit.metric} of {limit.scorer}"


def _and_more(lines: list[str], ids: list[str]) -> list[str]:
    return [*lines, f"and {len(ids) - len(lines):,} more"] if len(ids) > len(lines) else lines


def _preview(row: Row) -> str:
    return some([encode_sorted(row.values).decode()])


def _edit(before: list[Row], after: list[Row]) -> str:
    if len(before) != len(after):
        return f"recorded repeats {len(before)} → {len(after)}"
    return "; ".join(
        [
            f"{name} {before_and_after(old.values.get(name), new.values.get(name))}"
            for old, new in zip(before, after, strict=True)
            for name in sorted(old.values | new.values)
            if _cell(old, name) != _cell(new, name)
        ][:_MOST_SHOWN]
    )


def _cell(row: Row, name: str) -> bytes | None:
    """Encoded, since to Python `true` equals 1."""
    return encode_sorted(row.values[name]) if name in row.values else None
