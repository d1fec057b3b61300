"""JavaScript's regular expressions in the dialect of evalspec's."""

import re

from evalspec.language.expr.patterns import pattern_problem

_TOKEN = re.compile(
    r"(?s)\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:<?[=!]|:)?|\{[^}]*\}?|."
)
_OUTSIDE_A_SET = {
    "$": r"\Z",
    ".": r"[^\r\n]",
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}
_IN_A_SET = {r"\d": "0-9", r"\w": "A-Za-z0-9_", "[": r"\["}
_SAME_ESCAPE = re.compile(r"\\([sSnrtfv]|[^A-Za-z0-9]|u(?![dD][89a-fA-F])\w{4}|x\w\w)")
_UNLIKE = re.compile(r"[^\0-\uffff]|[*+?}]\+|\\[dw]-[^\]]|-\\[dw]|\[\^?\]")


def same_pattern(pattern: str) -> str | None:
    """One that matches the same texts, or None if it takes JavaScript to be sure."""
    tokens = _TOKEN.findall(pattern)
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        # JavaScript counts an emoji as two characters.
        if (token in (".", r"\S", r"\W", r"\D") or token.startswith("[^")) and following not in ("*", "+"):
            return None
    parts = [_token(each) for each in tokens]
    if None in parts or _UNLIKE.search(re.sub(r"\\[*+?}\[]", "x", pattern)):
        return None
    converted = "".join(filter(None, parts))
    return None if pattern_problem(converted) else converted


def _token(token: str) -> str | None:
    if token in _OUTSIDE_A_SET:
        return _OUTSIDE_A_SET[token]
    if token.startswith("\\"):
        return token if _SAME_ESCAPE.fullmatch(token) else None
    if token.startswith("{"):
        return token if re.fullmatch(r"\{\d+(,\d*)?\}", token) else None
    if token.startswith("[") and len(token) > 1:
        members = [
            _IN_A_SET.get(each, each) for each in re.findall(r"(?s)\\u\w{4}|\\x\w\w|\\?.", token[1:-1])
        ]
        is_known = all(_SAME_ESCAPE.fullmatch(each) for each in members if each.startswith("\\"))
        return f"[{''.join(members)}]" if is_known else None
    return None if token == "(?" else token
