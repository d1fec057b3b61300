"""The checks in one column of all the rows."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from pathlib import Path
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from evalspec.compiler.checks.languages import reads, roots
from evalspec.compiler.row_checks.forms import Form, Surroundings, compile_check
from evalspec.compiler.row_checks.places import Places, unplaced
from evalspec.compiler.source.nodes import Node, Source
from evalspec.datasets import Row
from evalspec.datasets.check_forms import FormIndex, checks_of, leaves
from evalspec.errors import EvalspecError
from evalspec.language.expr import compile_condition
from evalspec.language.templates import as_text
from evalspec.plan import OptionPath, Scorer, digest
from evalspec.plan.model import RowChecks

Locate = Callable[[], Node]


class CheckColumn:
    def __init__(self, suite: Surroundings, places: Places, block: Node) -> None:
        self.forms: list[Form] = []
        self.index = FormIndex()
        self.column: str = block.get("column")
        self.columns_read: set[tuple[str, ...]] = set()
        """All that the expressions and templates of the checks read."""
        self._suite = suite
        self._workspace = suite.workspace
        self._places = places
        self._block = block
        self._files_seen: list[set[Path]] = []
        self._sound: dict[tuple[Path, bytes], Form] = {}
        """Rows repeat their checks, and one that had no mistake need not be tested again."""
        self._count = self._calls = 0

    def compile(self, rows: Iterable[Row]) -> None:
        applies = self._condition()
        for number, row in enumerate(rows):
            scope = {"row": row.values, "params": self._workspace.params}
            checks, is_due = checks_of(row.values, self.column), applies(scope)
            if is_due and not checks:
                fix = f"give it some, or skip such rows with `when: row.{self.column} != null`"
                message = f"the row `{row.id}` has no `{self.column}`, so it would pass unchecked"
                self._workspace.report(self._places.row_start(row, number), "no-checks", message, fix)
            file = self._places.file_of(row, number)
            for index, check in enumerate(checks):
                locate = partial(self._places.check, row, number, self.column, index, check)
                form = self._form_of(check, file, locate)
                if form is not None and is_due is not False:
                    self._count += 1
                    self._calls += form.compiled.scorer.step.calls
                    self._try_on_row(form, scope, locate)

    def planned(self) -> RowChecks:
        borrowed = sorted({digest(form.borrowed) for form in self.forms if form.borrowed})
        return RowChecks(
            forms=tuple(self.index.forms), count=self._count, calls=self._calls, borrowed=digest(borrowed)
        )

    def with_needs(self, scorer: Scorer) -> Scorer:
        """The column's scorer, with the code, the variables and the calls that its checks need."""
        steps = [form.scorer.step for form in self.index.forms]
        step = replace(
            scorer.step,
            code=dict(sorted(each for step in steps for each in step.code.items())),
            env=tuple(sorted({name for step in steps for name in step.env})),
            calls=min((step.calls for step in steps if step.calls), default=0),
        )
        return replace(scorer, step=step)

    def _condition(self) -> Callable[[dict[str, Any]], bool | None]:
        """Whether the scorer judges a row, or None if only the run can tell."""
        if not self._block.given("when"):
            return lambda scope: True
        when = self._block.entries.get("when")
        if when is None or when.checked is None or when.checked.problems or "output" in roots(when):
            return lambda scope: None
        holds = compile_condition(when.value)

        def applies(scope: dict[str, Any]) -> bool | None:
            try:
                return holds(scope)
            except EvalspecError:
                return None

        return applies

    def _form_of(self, check: Any, file: Path, locate: Locate) -> Form | None:
        key, problems = (file, encode(check)), self._workspace.reported
        form = self._sound.get(key)
        if form is None:
            found = self.index.find(check)
            form = self._known_form(*found, file, locate) if found else self._new_form(check, file, locate)
            if form is not None and self._workspace.reported == problems:
                self._sound[key] = form
        if form is not None and form.respelt:
            self._check_spelling(form, locate())
        return form

    def _known_form(self, number: int, values: list[Any], file: Path, locate: Locate) -> Form | None:
        form = self.forms[number]
        if values:
            with self._workspace.trial() as problems:
                form.report_on(values)
            if problems and compile_check(self._suite, locate()) is None:
                return None
            self.columns_read |= form.reads()
        if file not in self._files_seen[number]:
            self._files_seen[number].add(file)
            self._check_same_files(form, locate)
        return form

    def _new_form(self, check: Any, file: Path, locate: Locate) -> Form | None:
        form = None
        # Only the file tells whether a last line break belongs to the text.
        if not any(isinstance(value, str) and value.endswith("\n") for _, value in leaves(check)):
            with self._workspace.trial():
                form = compile_check(self._suite, unplaced(check, Source(file)))
        form = form or compile_check(self._suite, locate())
        if form is not None:
            self.forms.append(form)
            self._files_seen.append({file})
            self.index.add(form.compiled)
            self.columns_read |= reads(form.block)
        return form

    def _check_same_files(self, form: Form, locate: Locate) -> None:
        """A run finds a check's form by what is written, so one path cannot mean two files."""
        again = compile_check(self._suite, locate())
        steps = [each.compiled.scorer.step for each in (form, again or form)]
        if again and (again.borrowed != form.borrowed or steps[0].code != steps[1].code):
            message = "a check in another folder is written the same, and names other files"
            self._workspace.report(locate(), "conflict", message, "write the path otherwise, as in `./NAME`")

    def _check_spelling(self, form: Form, check: Node) -> None:
        for path in form.respelt:
            node = _at(check, path)
            if node.written != as_text(node.value):
                message = f"this would be read as {as_text(node.value)}"
                self._workspace.report(node, "quoting", message, f'write "{node.written}"')

    def _try_on_row(self, form: Form, scope: dict[str, Any], locate: Locate) -> None:
        for row_test in form.row_tests:
            try:
                row_test.test(scope)
            except EvalspecError as error:
                self._workspace.report(locate(), "row", f"this fails on its row: {error.message}", error.fix)


def _at(node: Node, path: OptionPath) -> Node:
    return reduce(lambda parent, key: parent.value[key], path, node)
