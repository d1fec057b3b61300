"""Passes an answer that is JSON, and that fits a schema if there is one."""

from evalspec.errors import NotProducedError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.scorers._json_values import place, read_json
from evalspec.scorers._text import quote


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

    from evalspec.kinds.json_schema import schema_checker

    misfit = schema_checker(options.source["schema"])

    def fits(case: Case) -> Finding:
        error = misfit(read_json(case.answer, allow_fence=allow_fence))
        if error is None:
            return Finding(True, "the answer is JSON that fits the schema")
        message = error.message.replace(repr(error.instance), quote(error.instance, 60), 1)
        return Finding(False, f"{place(('answer', *error.absolute_path))}: {message[:300]}")

    return fits
