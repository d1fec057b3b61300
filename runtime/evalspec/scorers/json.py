"""Passes an answer that is JSON, and that fits a schema if there is one."""

from evalspec.errors import NotProducedError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.scorers._json_values import read_json


def build(options: Options, context: Context) -> Check:
    allow_fence = options["allow_fence"]

    def parses(case: Case) -> Finding:
        answer = case.answer
        try:
            read_json(answer, allow_fence=allow_fence)
        except NotProducedError as error:
            # With no schema this is the very question that was asked, so `negate` may turn it.
            return Finding(False, str(error))
        return Finding(True, "the answer is JSON")

    if "schema" not in options:
        return parses

    from evalspec.scorers._json_schema import compile_schema

    misfit = compile_schema(options.source["schema"])

    def fits(case: Case) -> Finding:
        problem = misfit(read_json(case.answer, allow_fence=allow_fence))
        return Finding(problem is None, problem or "the answer is JSON that fits the schema")

    return fits
