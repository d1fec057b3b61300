"""Passes an answer that holds all, or any, of the expected texts."""

from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.scorers._text import fold, not_blank, quote

_MOST_NAMED = 5


def build(options: Options, context: Context) -> Check:
    ignore_case, needs_all = options["ignore_case"], options["match"] == "all"
    is_cell = options.varies("expected")

    def parse(value: Any) -> list[tuple[str, str]]:
        if is_cell and type(value) is str and value[-1:] == "]" and value[:2] in ('["', "['", "[]"):
            raise RowError(
                f"`expected` is the text {quote(value)}, not a list. Declare its column as `list` in "
                '`dataset.columns`. To look for that very text, write ["{{ … }}"].'
            )
        return [(fold(text, ignore_case), quote(text)) for text in _texts(value)]

    expected_for = options.parsed("expected", parse)

    def check(case: Case) -> Finding:
        expected = expected_for(case.scope)
        answer = fold(case.answer, ignore_case)
        found: list[str] = []
        missing: list[str] = []
        for text, quoted in expected:
            (found if text in answer else missing).append(quoted)
        if found and not (needs_all and missing):
            return Finding(True, f"contains {_listed(found, ' and ')}")
        return Finding(False, f"does not contain {_listed(missing, ' or ')}")

    return check


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        raise RowError(f"`expected` holds {quote(value)}. It must be a text or a list of texts.")
    if isinstance(value, list):
        return [text for item in value or [None] for text in _texts(item)]
    return [not_blank(value)]


def _listed(names: list[str], conjunction: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return conjunction.join(names)
