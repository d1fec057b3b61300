"""Lists and dicts as Python prints them, which is how pandas writes them into a cell."""

import ast
import io
import math
import tokenize
import warnings
from itertools import pairwise
from typing import Any

MAX_LENGTH = 1_000_000


def python_literal(text: str) -> list[Any] | dict[str, Any] | None:
    """None unless the text is a list or a dict of values that JSON has too."""
    text = text.strip()
    if len(text) > MAX_LENGTH or not text.startswith(("[", "{")):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            value = ast.literal_eval(text)
        is_sound = isinstance(value, list | dict) and _is_json(value) and not _joins_texts(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        return None
    return value if is_sound else None


def _is_json(value: Any) -> bool:
    if type(value) is dict:
        return all(type(key) is str and _is_json(each) for key, each in value.items())
    if type(value) is list:
        return all(map(_is_json, value))
    return math.isfinite(value) if type(value) is float else value is None or type(value) in (str, int, bool)


def _joins_texts(text: str) -> bool:
    """NumPy prints `['a' 'b']`, which Python reads as one text."""
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    kinds = [token.type for token in tokens if token.type not in (tokenize.NL, tokenize.COMMENT)]
    return (tokenize.STRING, tokenize.STRING) in pairwise(kinds)
