"""One of the two suites that are compared."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evalspec.compiler import Compilation
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.masking import masked_plan
from evalspec.compiler.workspace import settled
from evalspec.datasets import RowReader
from evalspec.diff.code import row_columns
from evalspec.diff.columns import WHOLE_ROW, Columns, named_columns, step_columns
from evalspec.diff.meaning import reads_output
from evalspec.diff.model import Change, Effect
from evalspec.errors import EvalspecError
from evalspec.language.expr import compile_condition
from evalspec.plan import ALL_SCORERS, OptionPath, Step, Threshold

_MOST_DETAILS = 6


class Module(NamedTuple):
    path: Path
    digest: str


class Side:
    def __init__(self, compilation: Compilation, top: Path, outside: frozenset[Path] = frozenset()) -> None:
        """`top` stands for the same folder on both sides. Git has no history of the files `outside` it."""
        assert compilation.plan is not None
        self.plan, self.root, self.top = compilation.plan, compilation.root, top
        self.files, self.outside = compilation.files, outside
        self.check_columns = compilation.check_columns
        self.masked = masked_plan(self.plan)
        self.target_rules = rules_of(self.root["target"])
        self.folder = Path(self.plan.folder)
        self.gates = [each for each in self.plan.thresholds if each.level == "error"]
        self.has_max_drop = any(each.max_drop is not None for each in self.gates)
        self._locate = compilation.locate
        self._counts: dict[tuple[str, ...], int | None] = {(): self.plan.dataset.row_count}
        if self.plan.dataset.trial and self.plan.dataset.row_count:
            self._counts.clear()

    def gates_on(self, scorer: str) -> list[Threshold]:
        """The thresholds through which a scorer can fail the suite."""
        names = (scorer, ALL_SCORERS) if self.plan.scorers[scorer].returns == "boolean" else (scorer,)
        return [each for each in self.gates if each.scorer in names]

    def is_boolean(self, scorer: str) -> bool:
        return scorer == ALL_SCORERS or self.plan.scorers[scorer].returns == "boolean"

    @cached_property
    def target_columns(self) -> Columns:
        return step_columns(self.root["target"])

    @cached_property
    def grading_columns(self) -> Columns:
        """Those that scorers, groups and labels read."""
        rules = [named_columns(self.root[key]) for key in ("groups", "thresholds") if key in self.root]
        return Columns().union(*rules, *map(self._scorer_columns, self.plan.scorers))

    def _scorer_columns(self, name: str) -> Columns:
        if name in self.check_columns:
            column = self.check_columns[name]
            named = (read[1] if read[1:] else WHOLE_ROW for read in column.columns_read if read[0] == "row")
            forms = (step_columns(form.block) for form in column.forms)
            return named_columns(self.root["scorers"][name]).union([column.column], named, *forms)
        block, (file, function) = self.root["scorers"][name], self.function(self.plan.scorers[name].step)
        proved = row_columns(file, function) if file else None
        return step_columns(block) if proved is None else named_columns(block) | proved

    def function(self, step: Step) -> tuple[Path | None, str]:
        """The file and the name in `file.py:name`."""
        file, _, name = step.options.get("function", "").rpartition(":")
        return settled(self.folder / file) if file in step.code else None, name

    def code(self, step: Step) -> dict[str, Module]:
        """By their path from the folder that the files share, so that moving them all is no change."""
        paths = {settled(self.folder / name): each for name, each in step.code.items()}
        inside = [path for path in paths if path.resolve() not in self.outside]
        top = os.path.commonpath([path.parent for path in inside]) if inside else ""
        names = {path: path.relative_to(top) for path in inside}
        return {
            names.get(path, path.resolve()).as_posix(): Module(path, each) for path, each in paths.items()
        }

    def rows(self) -> RowReader:
        return RowReader(self.plan.dataset, self.folder, trusted=True)

    def count(self, *conditions: str | None) -> int | None:
        """How many rows meet all the conditions, if that is known before a run."""
        key = tuple(filter(None, conditions))
        if key not in self._counts:
            is_known = self.plan.dataset.row_count and not any(map(reads_output, key))
            self._counts[key] = self._count(key) if is_known else None
        return self._counts[key]

    def _count(self, conditions: tuple[str, ...]) -> int | None:
        tests, params = [compile_condition(each) for each in conditions], self.plan.params
        met = set()
        try:
            for row in self.rows():
                if all(test({"row": row.values, "params": params}) for test in tests):
                    met.add(row.id)
        except EvalspecError:
            return None
        return len(met)

    def change(
        self,
        effect: Effect,
        path: OptionPath,
        subject: str,
        message: str,
        details: Iterable[str | None] = (),
        reason: str | None = None,
    ) -> Change:
        """A change that is placed at a key of this suite."""
        lines = [line for line in details if line]
        if len(lines) > _MOST_DETAILS:
            lines[_MOST_DETAILS - 1 :] = [f"and {len(lines) - _MOST_DETAILS + 1:,} more"]
        file, line, _ = self._locate(path)
        return Change(
            effect=effect,
            subject=subject,
            message=message,
            details=tuple(lines),
            reason=reason,
            file=file,
            line=line,
        )
