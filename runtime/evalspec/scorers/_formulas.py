"""Tells a number that stands alone from one that is only a part of a formula."""

import re
from unicodedata import category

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
    rf"{_COMMAND}(?:_\S+)?|{_FUNCTION}|[<>!]=|\}}\{{|\^"
    rf"|(?:{_OPERAND}[)}}\]|]*|[A-Z%)¼-¾]|\\frac\d+){_GAP}[+×÷⋅]|[⌊⌈]"
    rf"|{_OPERAND}[)}}\]|]*(?:{_GAP}[/\u2044·]|\*\*?(?=[\d(]|\Z)"
    rf"| (?:\*\*?|//|%|[<>]) |<|(?<!<.)(?<!</.)>| {_DASH} )"
    rf"|{_NUMBER}(?: ?x ?| (?:{_OPERATORS})| {_DASH}(?<![-\u2013])|\((?=\Z))"
    rf"|(?<![A-Za-z])[xyznπ]\)* ?{_DASH}|\\pi{_DASH}"
    rf"|(?:\b(?:is|be|equals)|:\**|[=({{$]) ?{_DASH} |\u2212 "  # a sign, or a dash?
    rf"|[(\[{{]{_GAP}(?:{_DASH}?{_OPERAND},{_GAP})+"  # a point, an interval or a set
    rf"|[A-Za-z]\("
    rf")(?:{_GAP}(?:\\left)?[({{\[])*{_GAP}\Z"
)
_AFTER = re.compile(
    rf"[)}}\]]*(?:\^(?!\{{?(?:\\circ|o\b|\\text|st|nd|rd|th))|[⁰¹²³⁴-⁹⁻])|\}}\{{|[a-z](?:[}}$^]|\\[)\]])"
    rf"|(?:[xyzinkKMB]|bn|mn)(?![A-Za-z])"  # 4x, 4i; and 4k, which may be 4,000
    rf"|{_GAP}(?:{_COMMAND}|π|(?:pi|sqrt|squared|cubed|dozen|and a (?:half|quarter|third))\b"
    rf"|,{_GAP}[-+]?(?:\\infty|∞|inf\b)"
    rf"|(?:[+*×÷⋅<>≤≥]|{_DASH}(?= )){_GAP}(?:[b-z](?![\w'’.-]\w|\w)|[π√]|{_COMMAND})"
    rf"|[-/]{_GAP}(?:[xyzn](?![\w-])|[π√]|{_COMMAND}))"
)
_NEIGHBOUR_BEFORE = re.compile(r"([^ (\[{])[ (\[{]*\Z")
_NEIGHBOUR_AFTER = re.compile(r"[ )\]}]*+(.)")
# Beside a plain number may stand letters, digits, punctuation, spaces, currencies, emoji and these signs.
# The first five are also markup, so the patterns above judge them by what is around them.
_PLAIN_SIGNS = "+<>|~=＝≈≃≅≡∼～｜→⇒⟹⟶∴∎"
_PLAIN_CATEGORIES = ("L", "M", "N", "P", "Z", "C", "Sc", "Sk", "So")
_GREEK_VARIABLE = re.compile(r"[α-λν-ω](?![^\W\d])")
_FUNCTION_WORDS = frozenset(f"{_FUNCTIONS}|{_OPERATORS}".replace("|", " ").split())


def formula_around(text: str, start: int, end: int) -> str | None:
    """The part of a formula that shows that `text[start:end]` is in one."""
    rest = text[end : end + _REACH]
    after = _AFTER.match(rest) or _GREEK_VARIABLE.match(rest) or _unless_plain(_NEIGHBOUR_AFTER.match(rest))
    before, reach = None, max(0, start - _REACH)
    if start and not _ends_in_plain_word(text[reach:start]):
        before = _BEFORE.search(text, reach, start)
        before = before or _unless_plain(_NEIGHBOUR_BEFORE.search(text, reach, start))
    if not before and not after:
        return None
    return text[before.start() if before else start : end + (after.end() if after else 0)]


def _ends_in_plain_word(text: str) -> bool:
    """Most numbers follow one, and are spared the long search."""
    word = text[:-1].rpartition(" ")[2].rstrip(":")
    return text[-1] == " " and len(word) > 1 and word.isalpha() and word not in _FUNCTION_WORDS


def _unless_plain(neighbour: re.Match[str] | None) -> re.Match[str] | None:
    if neighbour is None or neighbour[1] in _PLAIN_SIGNS:
        return None
    return None if category(neighbour[1]).startswith(_PLAIN_CATEGORIES) else neighbour
