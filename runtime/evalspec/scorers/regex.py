"""Passes an answer in which a regular expression matches."""

from evalspec.errors import NotProducedError
from evalspec.kinds import Case, Check, Context, Finding, Options, TextSearch
from evalspec.language.expr.patterns import search
from evalspec.scorers._text import fold, quote


def build(options: Options, context: Context) -> Check:
    pattern_for = options.pattern("pattern")
    flags = "(?i)" if options["ignore_case"] else ""
    exact = options.get("exact", False)

    def check(case: Case) -> Finding:
        pattern, answer = pattern_for(case.scope), case.answer
        match = search(flags + pattern, answer)
        if match:
            return Finding(True, f"{quote(match[0]) if match[0] else 'the answer'} matches /{pattern}/")
        # Otherwise a curly apostrophe would get past a ban on `can't`.
        plain = fold(answer, False, exact)
        if plain != answer and search(flags + pattern, plain):
            raise NotProducedError(
                f"/{pattern}/ matches only once the answer's quotes, spaces and accents are made plain. "
                "Allow for them in the pattern, or add `exact: true` to count this as no match"
            )
        return Finding(False, f"nothing matches /{pattern}/")

    return TextSearch(check)
