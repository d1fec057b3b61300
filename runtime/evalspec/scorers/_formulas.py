"""Tells a number that stands alone from one that is only a part of a formula."""

import re

_REACH = 40
_GAP = r"(?:[ \u00a0\u2009\u202f]|\\[,;! ])*+"
_DASH = "[-\u2013\u2212]"
# The LaTeX commands that leave the value of a number next to them as it is. Any other may change it.
_HARMLESS = (
    r"boxed|fbox|framebox|text[a-z]*|math[a-z]*|boldsymbol|bm|underline|mbox|displaystyle|[Ll]arge|left|right"
    r"|q?quad|approx|sim|simeq|equiv|[Rr]ightarrow|Longrightarrow|to|implies|therefore|end|pounds|euro"
    r"|circ|degree|mu|Omega|checkmark|n"
)
_COMMAND = rf"\\(?!(?:{_HARMLESS})(?![A-Za-z]))[A-Za-z]+"
_VARIABLE = r"(?<![^\W\d])(?<!['’])[a-zπ∞]"
_NUMBER = r"(?<![\w.,-])-?[\d.,]*\d"
_OPERAND = rf"(?:{_NUMBER}|{_VARIABLE}|{_COMMAND}|[⁰¹²³⁴-⁹])"
_FUNCTIONS = "sqrt|cbrt|sin|cos|tan|arcsin|arccos|arctan|ln|log|exp|root of|power of|minus|negative"
_OPERATORS = "plus|times|divided by|mod"
_FUNCTION = rf"(?<![A-Za-z])(?:{_FUNCTIONS}|log\d+|log_\S+)"

_BEFORE = re.compile(
    r"(?:"
    rf"{_COMMAND}(?:_\S+)?|{_FUNCTION}|[√∛±∓≤≥≠]|[<>!]=|\}}\{{|\^"
    rf"|(?:{_OPERAND}[)}}\]|]*|[A-Z%)]){_GAP}[+×÷⋅]"
    rf"|{_OPERAND}[)}}\]|]*(?:{_GAP}[/\u2044·]|\*\*?(?=[\d(]|\Z)| \*\*? | [<>] |<|(?<!<.)(?<!</.)>| {_DASH} )"
    rf"|{_NUMBER}(?: ?x ?| (?:{_OPERATORS})| {_DASH}(?<![-\u2013])|\((?=\Z))"
    rf"|(?<![A-Za-z])[xyznπ]\)* ?{_DASH}|\\pi{_DASH}"
    rf"|(?:\b(?:is|be|equals)|:\**|[=({{$]) ?{_DASH} |\u2212 "  # a sign, or a dash?
    rf"|[(\[{{]{_GAP}(?:{_DASH}?{_OPERAND},{_GAP})+"  # a point, an interval or a set
    rf"|(?<![A-Za-z])[fgh]\("
    rf")(?:{_GAP}(?:\\left)?[({{\[])*{_GAP}\Z"
)
_AFTER = re.compile(
    rf"[)}}\]]*(?:\^(?!\{{?(?:\\circ|o\b|\\text|st|nd|rd|th))|[⁰¹²³⁴-⁹⁻])|\}}\{{|[a-z](?:[}}$^]|\\[)\]])"
    rf"|(?:[xyzinkKMB]|bn|mn)(?![A-Za-z])"  # 4x, 4i; and 4k, which may be 4,000
    rf"|{_GAP}(?:{_COMMAND}|[π√∛]|(?:pi|sqrt|squared|cubed)\b|,{_GAP}[-+]?(?:\\infty|∞|inf\b)"
    rf"|(?:[+*×÷⋅<>≤≥]|{_DASH}(?= )){_GAP}(?:[b-z](?![\w'’.-]\w|\w)|[π√]|{_COMMAND})"
    rf"|[-/]{_GAP}(?:[xyzn](?![\w-])|[π√]|{_COMMAND}))"
)
_LEFT_OF_HYPHEN = re.compile(rf"(?<![\d.,])(\d+){_DASH}\Z")
_FUNCTION_WORDS = frozenset(f"{_FUNCTIONS}|{_OPERATORS}".replace("|", " ").split())


def formula_around(text: str, start: int, end: int) -> str | None:
    """The part of a formula that shows that `text[start:end]` is in one."""
    after = _AFTER.match(text[end : end + _REACH])
    before, reach = None, max(0, start - _REACH)
    if start and not _ends_in_plain_word(text[reach:start]):
        before = _BEFORE.search(text, reach, start) or _subtraction(text, reach, start, end)
    if not before and not after:
        return None
    return text[before.start() if before else start : end + (after.end() if after else 0)]


def _ends_in_plain_word(text: str) -> bool:
    """Most numbers follow one, and are spared the long search."""
    word = text[:-1].rpartition(" ")[2].rstrip(":")
    return text[-1] == " " and len(word) > 1 and word.isalpha() and word not in _FUNCTION_WORDS


def _subtraction(text: str, reach: int, start: int, end: int) -> re.Match[str] | None:
    """`5-7` is a range, but `7-5` is none."""
    left = _LEFT_OF_HYPHEN.search(text, reach, start)
    right = text[start:end]
    return left if left and right.isdecimal() and float(left[1]) > float(right) else None
