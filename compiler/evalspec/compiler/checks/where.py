"""The `--where` expression, which comes from the command line and not from the suite."""

from pathlib import Path

from evalspec.compiler.diagnostics import Diagnostic, render_diagnostics
from evalspec.compiler.source.params import params_type
from evalspec.datasets import RowReader
from evalspec.datasets.near_labels import refuse_near_labels
from evalspec.errors import EvalspecError
from evalspec.language.expr import BOOLEAN, check
from evalspec.language.expr.types import OBJECT
from evalspec.plan import Plan


def check_condition(source: str, plan: Plan) -> None:
    """Its columns are checked later, as it meets the rows."""
    checked = check(source, {"row": OBJECT, "params": params_type(plan.params)}, expect=BOOLEAN)
    if checked.problems:
        found = (
            Diagnostic(
                file="--where",
                line=1,
                column=each.start + 1,
                code=each.code,
                message=each.message,
                fix=each.fix,
                source=source,
                length=each.end - each.start,
            )
            for each in checked.problems
        )
        raise EvalspecError(render_diagnostics(found))
    if plan.dataset.row_count:
        refuse_near_labels(
            {"--where": source}, plan.params, RowReader(plan.dataset, Path(plan.folder), trusted=True)
        )
