"""Assertions about a row and its output, or a number worked out from them."""

from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.language.expr import compile_assertions, compile_number

_HOLDS = Finding(True)


def build(options: Options, context: Context) -> Check:
    lets = options.source.get("let", {})
    if "value" in options:
        compute = compile_number(options.source["value"], lets)
        return lambda case: Finding(compute(case.scope))

    sources = options.source["assert"]
    first_failure = compile_assertions([sources] if isinstance(sources, str) else sources, lets)

    def check(case: Case) -> Finding:
        explanation = first_failure(case.scope)
        return _HOLDS if explanation is None else Finding(False, explanation)

    return check
