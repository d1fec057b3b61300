"""Checks that rows lost, gained or had edited. An edit is judged as the same edit to a scorer would be."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from evalspec.compiler.masking import masked_plan
from evalspec.compiler.source.nodes import display_path
from evalspec.compiler.workspace import settled
from evalspec.datasets import Row
from evalspec.datasets.check_forms import checks_of, filled
from evalspec.diff.limits import limits_of
from evalspec.diff.model import Change, Effect
from evalspec.diff.scorer_edits import Definition, by_direction, edits, reason_of
from evalspec.diff.side import Side
from evalspec.diff.wording import some
from evalspec.phrases import clip, counted
from evalspec.plan import digest
from evalspec.plan.fingerprints import encode_sorted

_MOST_SHOWN = 5
_LONGEST_CHECK = 120


def check_changes(old: Side, new: Side, renamed: Mapping[str, str]) -> Iterator[Change]:
    for name in old.check_columns:
        if renamed.get(name, name) in new.check_columns:
            yield from _Columns(old, name, new, renamed.get(name, name)).changes()


class _Columns:
    def __init__(self, old: Side, old_name: str, new: Side, new_name: str) -> None:
        self._old, self._new = (old, old_name), (new, new_name)
        self._gates = old.gates_on(old_name)
        self._alike_forms: dict[tuple[int, int], bool] = {}

    def changes(self) -> Iterator[Change]:
        """One for each sort of change, with the rows that have it."""
        (old, old_name), (new, new_name) = self._old, self._new
        old_column, new_column = old.check_columns[old_name].column, new.check_columns[new_name].column
        before = {(row.id, row.trial): checks_of(row.values, old_column) for row in old.rows()}
        found: dict[tuple[Effect, str], list[tuple[Row, str]]] = {}
        for row in new.rows():
            if (row.id, row.trial) in before:
                pair = before[row.id, row.trial], checks_of(row.values, new_column)
                for effect, message, detail in self._row_changes(*pair):
                    found.setdefault((effect, message), []).append((row, detail))
        for (effect, message), places in found.items():
            yield self._change(effect, message, places)

    def _row_changes(self, before: list[Any], after: list[Any]) -> Iterator[tuple[Effect, str, str]]:
        gone, come = [], list(after)
        for check in before:
            written = encode_sorted(check)
            twin = next((each for each in come if encode_sorted(each) == written), None)
            if twin is None:
                gone.append(check)
                continue
            come = [each for each in come if each is not twin]
            if not self._has_same_surroundings(check, twin):
                yield from self._edits(check, twin)
        for check in gone:
            same_kind = [each for each in come if each["type"] == check["type"]]
            if same_kind:
                successor = max(same_kind, key=lambda each: sum(each.get(k) == v for k, v in check.items()))
                come = [each for each in come if each is not successor]
                yield from self._edits(check, successor)
            else:
                yield self._effect(passes_fewer=False), "check removed", _shown(check)
        # A row that had no check to judge it was left out, and may now dilute the failures.
        was_judged = any("when" not in check for check in before)
        for check in come:
            yield self._effect(passes_fewer=True) if was_judged else "review", "check added", _shown(check)

    def _has_same_surroundings(self, before: Any, after: Any) -> bool:
        """Whether a check that is written the same also has the same defaults, params, files and code."""
        key = _form_of(*self._old, before)[0], _form_of(*self._new, after)[0]
        if key not in self._alike_forms:
            self._alike_forms[key] = not any(self._edits(before, after))
        # A value in a blank may be an expression that reads a param of its own.
        has_same_params = digest(self._old[0].plan.params) == digest(self._new[0].plan.params)
        return self._alike_forms[key] and (has_same_params or b"params" not in encode_sorted(before))

    def _edits(self, before: Any, after: Any) -> Iterator[tuple[Effect, str, str]]:
        is_negated = self._old[0].plan.scorers[self._old[1]].negate
        for edit in edits(_definition(*self._old, before), _definition(*self._new, after)):
            effect = "review" if is_negated and edit.effect != "neutral" else edit.effect
            yield effect, f"a check's {edit.message}", "; ".join([_shown(before), *edit.details])

    def _effect(self, *, passes_fewer: bool) -> Effect:
        old, name = self._old
        if not self._gates:
            return "neutral"
        limits = list(limits_of(old, self._gates))
        return by_direction(limits, passes_fewer=passes_fewer != old.plan.scorers[name].negate)

    def _change(self, effect: Effect, message: str, places: list[tuple[Row, str]]) -> Change:
        new, name = self._new
        lines = [f"{row.id}: {detail}" for row, detail in places[:_MOST_SHOWN]]
        if len(places) > _MOST_SHOWN:
            lines.append(f"and in {some([row.id for row, _ in places[_MOST_SHOWN:]])}")
        message += f", in {counted(len({row.id for row, _ in places}), 'row')}"
        change = new.change(effect, ("dataset",), name, message, lines, reason_of(self._gates))
        first = places[0][0]
        if first.file is None:
            return change
        return replace(change, file=display_path(settled(new.folder / first.file)), line=first.line)


def _form_of(side: Side, name: str, check: Any) -> tuple[int, list[Any]]:
    found = side.check_columns[name].index.find(check)
    assert found is not None
    return found


def _definition(side: Side, name: str, check: Any) -> Definition:
    number, values = _form_of(side, name, check)
    form = side.check_columns[name].forms[number]
    form.report_on(values)
    scorer = filled(form.compiled, values)
    masked = masked_plan(replace(side.plan, scorers={name: scorer}, row_checks={})).scorers[name]
    return Definition(side, name, check=(scorer, form.block, masked.step))


def _shown(check: dict[str, Any]) -> str:
    options = {key: value for key, value in check.items() if key != "type"}
    return clip(
        f"{check['type']} {encode_sorted(options).decode() if options else ''}".strip(), _LONGEST_CHECK
    )
