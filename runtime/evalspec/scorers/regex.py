"""Passes an answer in which a regular expression matches."""

from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.language.expr.patterns import search
from evalspec.scorers._text import quote


def build(options: Options, context: Context) -> Check:
    pattern_for = options.pattern("pattern")
    flags = "(?i)" if options["ignore_case"] else ""

    def check(case: Case) -> Finding:
        pattern = pattern_for(case.scope)
        if match := search(flags + pattern, case.answer):
            return Finding(True, f"{quote(match[0]) if match[0] else 'the answer'} matches /{pattern}/")
        return Finding(False, f"nothing matches /{pattern}/")

    return check
