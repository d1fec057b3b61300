"""Edits inside one scorer, judged by the old thresholds that depend on it."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from evalspec.compiler.source.nodes import Node, display_path
from evalspec.diff.code import behaves_alike
from evalspec.diff.data_files import data_files
from evalspec.diff.limits import Limit, limits_of
from evalspec.diff.meaning import (
    clause,
    condition,
    described,
    differences,
    options,
    reads_output,
)
from evalspec.diff.model import Change, Effect
from evalspec.diff.side import Module, Side
from evalspec.diff.wording import before_and_after, number
from evalspec.phrases import counted
from evalspec.plan import ALL_SCORERS, Bounds, OptionPath, Scorer, Step, Threshold

_COMPARED_APART = ("description", "when", "negate", "cutoff", "assert", "api_key")


class Definition:
    def __init__(self, side: Side, name: str, check: tuple[Scorer, Node, Step] | None = None) -> None:
        """`check` is one of those that the scorer takes from rows, with its block and its masked step."""
        self.side, self.name, self.params = side, name, side.plan.params
        self.is_of_one_row = check is not None
        own = side.plan.scorers[name], side.root["scorers"][name], side.masked.scorers[name].step
        self.scorer, block, masked = check or own
        self.options = options(block, self.params, masked, _COMPARED_APART)
        # The code of rows' checks is compared check by check.
        scorer = self.scorer if check or name not in side.check_columns else _without_code(self.scorer)
        entry, _ = side.function(scorer.step)
        # The function's own file goes by no name, so that it can be renamed.
        self.code = {
            "" if each.path == entry else name: each for name, each in side.code(scorer.step).items()
        }
        sources = [each.value for each in block["assert"].items] if "assert" in block else []
        self.assertions = [clause(each, self.params) for each in sources]
        self.demands = {part for each in sources for part in condition(each, self.params)}
        self.sources = [described(each, self.params) for each in sources]

    @cached_property
    def data(self) -> dict[str, set[bytes]]:
        side = self.side
        return data_files([each.path for each in self.code.values()], side.folder, side.top, side.files)


def _without_code(scorer: Scorer) -> Scorer:
    return replace(scorer, step=replace(scorer.step, code={}))


def reason_of(gates: Iterable[Threshold]) -> str | None:
    return " ".join(dict.fromkeys(each.reason for each in gates if each.reason)) or None


def edits(old: Definition, new: Definition) -> Iterator[Change]:
    gates = old.side.gates_on(old.name)
    limits = list(limits_of(old.side, gates))

    def change(effect: Effect, key: OptionPath, message: str, details: Iterable[str | None] = ()) -> Change:
        if not gates:
            effect, details = "neutral", [*details, "no threshold depended on it"]
        path = ("scorers", new.name, *key)
        return new.side.change(effect, path, new.name, message, details, reason_of(gates))

    if found := differences(old.options, new.options):
        what = ["type"] if ("type",) in found else dict.fromkeys(str(path[0]) for path in found)
        yield change("review", next(iter(found)), f"{', '.join(what)} edited", found.values())
    if old.assertions != new.assertions and ("type",) not in found:
        details = [f"was: {each}" for each in old.sources if each not in new.sources]
        details += [f"now: {each}" for each in new.sources if each not in old.sources]
        if effect := _assertions_effect(old, new, limits):
            how = (
                "added" if old.demands < new.demands else "removed" if new.demands < old.demands else "edited"
            )
            yield change(effect, ("assert",), f"assertion {how}", details or ["only the order changed"])
    if names := edited_modules(old.code, new.code):
        details = [f"in {name or (old.code | new.code)[name].path.name}" for name in names]
        edit = change("review", ("function",), "code edited", details)
        edited = [new.code[name].path for name in names if name in new.code]
        yield replace(edit, file=display_path(edited[0]), line=1) if edited else edit
    elif names := sorted(name for name, each in old.data.items() if new.data.get(name) != each):
        yield change("review", ("function",), "a file that its code names changed", names)
    if old.scorer.negate != new.scorer.negate:
        yield change("review", ("negate",), f"negate {'added' if new.scorer.negate else 'removed'}")
    if old.scorer.cutoff != new.scorer.cutoff:
        cutoffs = before_and_after(_cutoff_text(old.scorer.cutoff), _cutoff_text(new.scorer.cutoff))
        yield change(_cutoff_effect(old, new, limits), ("cutoff",), f"cutoff {cutoffs}")
    if when := _when_edit(old, new, limits):
        yield change(when[0], ("when",), when[1], _when_details(old, new))


def edited_modules(old: dict[str, Module], new: dict[str, Module]) -> list[str]:
    paths = [each.path for each in old.values()]

    def is_alike(before: Module | None, after: Module | None) -> bool:
        if before is None or after is None:
            return False
        return before.digest == after.digest or behaves_alike(before.path, after.path, paths)

    return [name for name in sorted(old | new) if not is_alike(old.get(name), new.get(name))]


def by_direction(limits: list[Limit], *, passes_fewer: bool) -> Effect:
    """The effect of a scorer that is true for fewer rows, or for more."""
    if any(each.metric == "kappa" for each in limits):
        return "review"
    return "stricter" if all((each.bound != "max") == passes_fewer for each in limits) else "weaker"


def _assertions_effect(old: Definition, new: Definition, limits: list[Limit]) -> Effect | None:
    """Demanding more makes it hold for fewer rows. But whether the other rows are false, or lack something
    that the agent did not produce, depends on the order, and that matters to a `max` or under `negate`.
    """
    negate = old.scorer.negate
    only_holding_counts = all(each.metric != "kappa" and (each.bound == "max") == negate for each in limits)
    if old.demands == new.demands:
        return None if limits and only_holding_counts else "review"
    if not (old.demands < new.demands or new.demands < old.demands):
        return "review"
    effect = by_direction(limits, passes_fewer=(old.demands < new.demands) != negate)
    return "review" if effect == "stricter" and not only_holding_counts else effect


def _cutoff_effect(old: Definition, new: Definition, limits: list[Limit]) -> Effect:
    before, after = old.scorer.cutoff, new.scorer.cutoff
    if before is None or after is None or not (_within(after, before) or _within(before, after)):
        return "review"
    return by_direction(limits, passes_fewer=_within(after, before) != old.scorer.negate)


def _within(inner: Bounds, outer: Bounds) -> bool:
    def ends(bounds: Bounds) -> tuple[float, float]:
        return -math.inf if bounds.min is None else bounds.min, math.inf if bounds.max is None else bounds.max

    return ends(outer)[0] <= ends(inner)[0] and ends(inner)[1] <= ends(outer)[1]


def _cutoff_text(cutoff: Bounds | None) -> str | None:
    ends = (("min", cutoff.min), ("max", cutoff.max)) if cutoff else ()
    return ", ".join(f"{name} {number(value)}" for name, value in ends if value is not None) or None


def _when_edit(old: Definition, new: Definition, limits: list[Limit]) -> tuple[Effect, str] | None:
    was, now = old.scorer.when, new.scorer.when
    before, after = condition(was, old.params), condition(now, new.params)
    # Reading what the agent did not produce fails the row, so there even the order of clauses matters.
    can_fail = reads_output(was)
    if before == after and not (can_fail and clause(was or "", old.params) != clause(now or "", new.params)):
        return None
    if before < after:
        return "weaker", "when narrowed"
    if not after < before:
        return "review", "when changed"
    is_safe = not can_fail and all(
        each.binds_every_score and (each.scorer != ALL_SCORERS or each.bound == "min") for each in limits
    )
    return ("stricter", "when widened") if is_safe else ("review", "when widened, which can dilute failures")


def _when_details(old: Definition, new: Definition) -> Iterator[str]:
    was, now = old.scorer.when, new.scorer.when
    yield before_and_after(described(was, old.params), described(now, new.params))
    if old.is_of_one_row:
        return
    before, after = old.side.count(was), new.side.count(now)
    if before is not None and after is not None:
        yield f"judges {counted(after, 'row')} instead of {before:,}"
