"""Keeps a row's values from being read as a regular expression."""

import re
from typing import Any

from evalspec.errors import RowError
from evalspec.language.expr.patterns import escape
from evalspec.language.expr.problems import Problem, SourceError
from evalspec.language.expr.values import as_text, describe

_ALONE = re.compile(r"(?s)\s*(?:\(\?[a-zA-Z]+\))?\{\{-?((?:(?!\}\}).)*?)-?\}\}\s*")


def literal(value: Any) -> str:
    """A pattern that matches the value as it is written."""
    if isinstance(value, list | dict) or value == "":
        raise RowError(
            f"the pattern is to match {describe(value)}, which it cannot look for. Fill in a blank, and join "
            "a list with `| map('literal') | join('|') | pattern`."
        )
    return escape(as_text(value))


def is_alone(source: str) -> bool:
    """Whether a pattern is one `{{ … }}`, which could as well be meant as a pattern as for literal text."""
    return bool(_ALONE.fullmatch(source))


def unmarked(source: str) -> SourceError:
    alone = _ALONE.fullmatch(source)
    value = alone[1].strip() if alone else "…"
    return SourceError(
        Problem(
            "regex",
            "this takes a value from the row, and does not say whether that is a pattern or literal text",
            0,
            len(source),
            f"Write `{{{{ {value} | pattern }}}}` for a regular expression, "
            f"or `{{{{ {value} | literal }}}}` to match the text as it is.",
        )
    )
