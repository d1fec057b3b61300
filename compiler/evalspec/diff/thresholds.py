"""Changes to thresholds and groups. An old limit is safe only if a new one implies it."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

from evalspec.diff.limits import Limit, implies, limits_of
from evalspec.diff.meaning import described
from evalspec.diff.model import Change, Effect
from evalspec.diff.side import Side
from evalspec.diff.wording import before_and_after, number
from evalspec.phrases import counted
from evalspec.plan import ALL_SCORERS


def threshold_changes(old: Side, new: Side, renamed: Mapping[str, str]) -> Iterator[Change]:
    before = list(limits_of(old, old.plan.thresholds, renamed))
    after = list(limits_of(new, new.plan.thresholds))
    old_meanings, new_meanings = ({each.meaning for each in limits} for limits in (before, after))
    # The thresholds of a scorer that was removed are told with it.
    kept = {ALL_SCORERS, *new.plan.scorers}
    gone = [each for each in before if each.meaning not in new_meanings and each.scorer in kept]
    come = [each for each in after if each.meaning not in old_meanings]
    successors = _pair(gone, come)
    for limit in gone:
        successor = successors.get(limit)
        effect = _effect(limit, successor, before, after)
        if successor:
            message, details = _edit(limit, successor), list(_details(old, new, limit, successor))
        else:
            message, details = f"{_text(limit)} removed", []
        if effect == "neutral":
            details.append("no verdict changes" if limit.is_gate else "it only warns")
        elif effect == "review":
            details.append("some results may meet the new threshold and miss the old")
        path = (successor or limit).path
        yield new.change(effect, path, _subject(limit), message, details, limit.threshold.reason)
    for limit in come:
        if limit not in successors.values():
            effect = "stricter" if _adds(limit, before) else "neutral"
            message = f"{_text(limit)} added" + ("" if limit.is_gate else ", as a warning")
            yield new.change(effect, limit.path, _subject(limit), message, (), limit.threshold.reason)


def _pair(gone: list[Limit], come: list[Limit]) -> dict[Limit, Limit]:
    """What each old limit most likely became. This decides the wording, never whether a change is safe."""

    def likeness(pair: tuple[Limit, Limit]) -> tuple[bool, ...]:
        old, new = pair
        same_group = old.threshold.group == new.threshold.group or old.scope == new.scope
        return same_group, old.metric == new.metric, old.value == new.value

    candidates = [(a, b) for a in gone for b in come if (a.scorer, a.bound) == (b.scorer, b.bound)]
    pairs: dict[Limit, Limit] = {}
    taken: set[Limit] = set()
    for old, new in sorted(candidates, key=likeness, reverse=True):
        if old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _adds(limit: Limit, others: list[Limit]) -> bool:
    return limit.is_gate and not any(each.is_gate and implies(each, limit) for each in others)


def _effect(limit: Limit, successor: Limit | None, before: list[Limit], after: list[Limit]) -> Effect:
    if not _adds(limit, after):
        return "stricter" if successor and _adds(successor, before) else "neutral"
    if successor is None or not successor.is_gate or implies(limit, successor):
        return "weaker"
    return "weaker" if limit.where < successor.where else "review"


def _subject(limit: Limit) -> str:
    return limit.scorer + (f" [{limit.threshold.group}]" if limit.threshold.group else "")


def _text(limit: Limit) -> str:
    return f"{'' if limit.metric == 'mean' else f'{limit.metric} '}{limit.bound} {number(limit.value)}"


def _edit(old: Limit, new: Limit) -> str:
    parts = []
    if old.metric != new.metric:
        parts.append(f"metric {old.metric} → {new.metric}")
    if old.value != new.value:
        parts.append(
            f"{_text(old) if not parts else f'{old.bound} {number(old.value)}'} → {number(new.value)}"
        )
    if old.labels != new.labels and old.metric == new.metric:
        parts.append("labels changed")
    if old.is_gate != new.is_gate:
        parts.append(f"{_text(new)} now {'fails the suite' if new.is_gate else 'only warns'}")
    if old.scope != new.scope and old.threshold.group != new.threshold.group:
        place = f"the group {new.threshold.group}" if new.threshold.group else "all rows"
        parts.append(f"{_text(new)} moved to {place}")
    elif old.scope != new.scope:
        how = "narrowed" if old.where < new.where else "widened" if new.where < old.where else "changed"
        parts.append(f"the group is {how}")
    return ", ".join(parts)


def _details(old: Side, new: Side, before: Limit, after: Limit) -> Iterator[str | None]:
    for key, was, now in (
        ("where", before.group.where, after.group.where),
        ("by", before.group.by, after.group.by),
        ("labels", before.threshold.labels, after.threshold.labels),
    ):
        if getattr(before, key) != getattr(after, key):
            texts = described(was, old.plan.params), described(now, new.plan.params)
            yield f"{key}: {before_and_after(*texts)}"
    if before.by or after.by or (before.value, before.where) == (after.value, after.where):
        return
    old_rows, rows = _rows(old, before), _rows(new, after)
    if not old_rows or not rows:
        return
    if before.where != after.where:
        yield f"judges {counted(rows, 'row')} instead of {old_rows:,}"
    elif after.boolean and before.metric == after.metric == "mean" and after.bound != "max_drop":
        verb = "fail" if after.bound == "min" else "be true"
        earlier = f"{_leeway(before, old_rows):,}" + ("" if rows == old_rows else f" of {old_rows:,}")
        yield f"lets {_leeway(after, rows):,} of {counted(rows, 'row')} {verb} instead of {earlier}"


def _rows(side: Side, limit: Limit) -> int | None:
    scorers = side.plan.scorers
    if limit.threshold.scorer != ALL_SCORERS:
        return side.count(limit.group.where, scorers[limit.threshold.scorer].when)
    judges_all = any(each.returns == "boolean" and not each.when for each in scorers.values())
    return side.count(limit.group.where) if judges_all else None


def _leeway(limit: Limit, rows: int) -> int:
    share = Fraction(repr(limit.value))
    return math.floor(rows * (1 - share if limit.bound == "min" else share))
