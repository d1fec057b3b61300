"""The `--where` expression, which comes from the command line and not from the suite."""

from evalspec.compiler.diagnostics import Diagnostic, render_diagnostics
from evalspec.compiler.source.params import params_type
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
