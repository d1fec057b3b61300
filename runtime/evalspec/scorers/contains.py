"""Passes an answer that holds all, or any, of the expected texts."""

import re
from typing import Any, NamedTuple

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Case, Check, Context, Finding, Options, TextSearch
from evalspec.scorers._text import fold, not_blank, quote

_MOST_NAMED = 5
# `7` is no part of 17, 0.7, 7.5 or 7,000, but `7.00` is 7, and `1,2,7` is a list.
_AFTER_DIGITS = re.compile(r"(?<=\d)|(?<=\d\.)|(?<=\d,)\d{3}(?!\d)")
_BEFORE_DIGITS = re.compile(r"\d|\.0*+[1-9]|,\d{3}(?!\d)")
_ZEROS = re.compile(r"0++(?!\d)")
_MOST_PLACES = 10_000
MOST_SEARCHED = 2_000_000_000


class _Wanted(NamedTuple):
    text: str
    folded: str
    quoted: str


def build(options: Options, context: Context) -> Check:
    ignore_case, needs_all = options["ignore_case"], options["match"] == "all"
    exact, is_cell = options.get("exact", False), options.varies("expected")

    def parse(value: Any) -> list[_Wanted]:
        if is_cell and type(value) is str and value[-1:] == "]" and value[:2] in ('["', "['", "[]"):
            raise RowError(
                f"`expected` is the text {quote(value)}, not a list. Declare its column as `list` in "
                '`dataset.columns`. To look for that very text, write ["{{ … }}"].'
            )
        return [_Wanted(text, fold(text, ignore_case, exact), quote(text)) for text in _texts(value, exact)]

    expected_for = options.parsed("expected", parse)

    def check(case: Case) -> Finding:
        expected = expected_for(case.scope)
        answer = fold(case.answer, ignore_case, exact)
        if len(expected) * len(answer) > MOST_SEARCHED:
            raise RowError(
                f"{len(expected):,} texts are too many to look for in {len(answer):,} characters. List fewer."
            )
        found: list[_Wanted] = []
        missing: list[str] = []
        for wanted in expected:
            if wanted.folded in answer:
                found.append(wanted)
            else:
                missing.append(wanted.quoted)
        if not found or (needs_all and missing):
            return Finding(False, f"does not contain {_listed(missing, ' or ')}")
        cut = [] if exact else [each.quoted for each in found if _only_cuts_numbers(each.folded, answer)]
        if cut and (needs_all or len(cut) == len(found)):
            raise NotProducedError(
                f"contains {cut[0]} only as part of a longer number. To count that, add `exact: true`"
            )
        reason = f"contains {_listed([each.quoted for each in found], ' and ')}"
        if not exact and not all(each.text in case.answer for each in found):
            as_written = fold(case.answer, ignore_case, exact=True)
            if not all(fold(each.text, ignore_case, exact=True) in as_written for each in found):
                reason += ", in another spelling that `exact: true` would tell apart"
        return Finding(True, reason)

    return TextSearch(check)


def _only_cuts_numbers(text: str, answer: str) -> bool:
    starts_number, ends_number = text[0].isdecimal(), text[-1].isdecimal()
    if not (starts_number or ends_number):
        return False
    has_decimals, start = text.rstrip("0123456789").endswith("."), -1
    for _ in range(_MOST_PLACES):
        start = answer.find(text, start + 1)
        if start < 0:
            break
        end = start + len(text)
        cuts_start = starts_number and _AFTER_DIGITS.match(answer, start)
        cuts_end = ends_number and _BEFORE_DIGITS.match(answer, end)
        if not cuts_start and (not cuts_end or (has_decimals and _ZEROS.match(answer, end))):
            return False
    return True


def _texts(value: Any, exact: bool) -> list[str]:
    if isinstance(value, dict):
        raise RowError(f"`expected` holds {quote(value)}. It must be a text or a list of texts.")
    if isinstance(value, list):
        return [text for item in value or [None] for text in _texts(item, exact)]
    return [not_blank(value, exact)]


def _listed(names: list[str], conjunction: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return conjunction.join(names)
