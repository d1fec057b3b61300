"""Passes an answer that is the expected text, or the expected JSON."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from evalspec.errors import NotProducedError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.scorers._json_values import describe, differences, read_json
from evalspec.scorers._text import fold, not_blank, quote


def build(options: Options, context: Context) -> Check:
    ignore_case, exact = options["ignore_case"], options.get("exact", False)
    trim: Callable[[str], str] = str if exact else str.strip

    def parse(value: Any) -> tuple[Any, str]:
        return value, fold(trim(not_blank(value, exact)), ignore_case, exact)

    expected_for = options.parsed("expected", parse)

    def check(case: Case) -> Finding:
        expected, folded = expected_for(case.scope)
        answer = trim(case.answer)
        if isinstance(expected, dict | list):
            try:
                actual = read_json(answer)
            except NotProducedError as error:
                if type(expected) is list and answer in expected:
                    raise NotProducedError(
                        "the answer is one item of `expected`, not that list as JSON. "
                        "To accept any one, assert `trim(output.answer) in […]` in an `expr` scorer."
                    ) from error
                raise
            if ignore_case:
                expected, actual = _caseless(expected, exact), _caseless(actual, exact)
            if difference := next(differences(expected, actual, True, path=("answer",)), None):
                return Finding(False, describe(difference))
        elif fold(answer, ignore_case, exact) != folded and (exact or not _spells(answer, expected)):
            return Finding(False, _contrast(answer, trim(not_blank(expected, exact)), ignore_case, exact))
        return Finding(True, f"the answer is {quote(answer)}")

    return check


def _spells(answer: str, expected: Any) -> bool:
    """A column of numbers or booleans has lost its spelling: 7 may have been `7.0`, and true `True`."""
    if type(expected) is bool:
        return answer.lower() == str(expected).lower()
    if type(expected) is not str:
        with suppress(NotProducedError):
            return not any(differences(expected, read_json(answer), True))
    return False


def _caseless(value: Any, exact: bool) -> Any:
    if isinstance(value, dict):
        return {key: _caseless(each, exact) for key, each in value.items()}
    if isinstance(value, list):
        return [_caseless(each, exact) for each in value]
    return fold(value, True, exact) if isinstance(value, str) else value


def _contrast(answer: str, expected: str, ignore_case: bool, exact: bool) -> str:
    """Long texts are quoted from just before the place where they part."""
    if len(answer) > 60 and len(expected) > 60:
        pairs = zip(fold(answer, ignore_case, exact), fold(expected, ignore_case, exact), strict=False)
        shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(answer), len(expected)))
        if shared > 60:
            answer, expected = "…" + answer[shared - 20 :], "…" + expected[shared - 20 :]
    return f"the answer is {quote(answer)}, not {quote(expected)}"
