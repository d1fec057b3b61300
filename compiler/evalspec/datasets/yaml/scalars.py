"""What a plain scalar means in YAML 1.2's core schema, except that codes such as `007` stay text."""

import math
import re

ScalarValue = str | int | float | bool | None

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# `007`, `0x1F` and `+31201234567` are codes and phone numbers far more often than they are quantities.
_NUMBER = re.compile(
    r"(?P<whole>-?(?:0|[1-9][0-9]{0,299}))|-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)


def plain_value(text: str) -> ScalarValue:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number["whole"]:
        return int(text)
    value = float(text)
    return value if math.isfinite(value) else text


def cell_value(value: ScalarValue, text: str, *, is_text: bool, is_id: bool) -> ScalarValue:
    """A row's scalar: `1.10` stays as typed in a text column and in an id."""
    is_fraction = isinstance(value, float) and not text.endswith(".0")
    return text if value is not None and (is_text or (is_id and is_fraction)) else value
