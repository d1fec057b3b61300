"""Reads numbers out of prose. What could be read in two ways is not read at all."""

import re
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct

from evalspec.errors import RowError
from evalspec.scorers._formulas import formula_around
from evalspec.scorers._ranges import REACH, joint_between, range_with_word

MOST_PASSED_OVER = 10_000
_LETTER = "A-Za-z\u00c0-\u024f_"
_CURRENCY = r"(?:\\?[$€£¥₹]|USD|EUR|GBP|CHF|Rs\.?)"
_CURRENCY_ENDS = frozenset("$€£¥₹DRPF")
_MINUS = "-\u2010\u2011\u2012\u2013\u2212\uff0d"
_GROUPING = "'’\u00a0\u2009\u202f"
# Everything that hangs together, so that no part of a date, a version or a fraction is taken for a number.
_DIGITS = re.compile(
    rf"\d\d*+(?:[{_MINUS}]\d\d?[{_MINUS}]\d++|(?:[.,:/^_]|\{{,\}}|\}}\{{|\\,|,\\!)\d++"
    rf"|(?<!\d{{4}})[ {_GROUPING}]\d{{3}}(?!\d))*+(?:[eE][+\u2212-]?\d++| ?[¼-¾⅐-⅞])?"
)
_ID_BEFORE = re.compile(
    rf"(?:(?!_)[{_LETTER}]|[^\s_(*]_+|(?<![{_LETTER}\d])_*(?!_)[{_LETTER}][{_LETTER}\d\u2011-]*|\^\{{?-?)\Z"
)
_LEAD = re.compile(
    rf"(?:(?<![{_LETTER}\d%)°{_MINUS}])(?P<minus>[{_MINUS}])(?:\*\*)?)?"
    rf"(?P<currency>{_CURRENCY} ?(?P<inner>[{_MINUS}])?)?"
    rf"(?P<point>(?<![{_LETTER}\d.)])\.)?\Z"
)
_NO_QUANTITY = re.compile(
    rf"\d+([{_MINUS}/])\d+\1\d+|\d\d?(?::\d\d)+(?:\.\d+)?"  # a date, a time
    r"|(?!\d{1,3}(?:\.\d{3})+\Z)\d+(?:\.\d+){2,}"  # a version
)
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_READABLE = {
    ".": re.compile(
        rf"(?:\d*|(?!0)\d{{1,3}}(?:(?:,\d\d)*,\d{{3}}|([,{_GROUPING}])\d{{3}}(?:\1\d{{3}})*))(?:\.\d+)?{_EXPONENT}"
    ),
    ",": re.compile(rf"(?:\d+|(?!0)\d{{1,3}}([. {_GROUPING}])\d{{3}}(?:\1\d{{3}})*)(?:,\d+)?{_EXPONENT}"),
}
_PLAIN = {
    ".": str.maketrans("", "", "," + _GROUPING),
    ",": str.maketrans(",", ".", ". " + _GROUPING),
}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺\u2212", "0123456789-+-")
_POWER_OF_TEN = re.compile(
    r"(?<=\d)(?:[ \u00a0\u2009\u202f]|\\,){0,2}(?:[×x*·⋅]|\\times|\\cdot)(?:[ \u00a0\u2009\u202f]|\\,){0,2}10"
    r"(?:(?:\^|\*\*)(?:\{([-+\u2212]?\d+)\}|\(([-+\u2212]?\d+)\)|([-+\u2212]?\d++)(?!\.\d))|([⁻⁺]?[⁰¹²³⁴-⁹]+))"
)
_POWER_MARK = re.compile(r"10(?:\^|\*\*|[⁻⁺⁰¹²³⁴-⁹])")
_OTHER_SEPARATORS = {"，": ",", "．": ".", "／": "/", "\u066b": ".", "\u066c": ","}
_OTHER_SEPARATOR = re.compile(rf"(?<=\d)[{''.join(_OTHER_SEPARATORS)}](?=\d)")
_HYPHENED_TO = re.compile(r"(?<=\d)-to-(?=\d)")
_URL = re.compile(r"://[!#-'*+\--;=?-Z_a-z~]+")
# After a word or the end of a sentence. After `is`, the brackets may as well hold the answer.
_CITATIONS = re.compile(
    r"(?<=[\w.,;!?%)*\"”。])(?<!\bis)(?<!:\*\*) ?(?:\[\^?\d{1,3}(?:[,\u2013-] ?\d{1,3})*+\],?)++"
    r"|【[^【】]{0,80}†[^【】]{0,80}】"
)
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_SCALES |= {"万": 4, "萬": 4, "亿": 8, "億": 8}
_SCALE_WORD = re.compile("|".join(_SCALES), re.IGNORECASE)
_SCALE = re.compile(
    rf"(?:(?:[ \u00a0*$}}-]|\\text\{{){{0,4}}(?:{_SCALE_WORD.pattern})(?![a-z])){{1,2}}", re.IGNORECASE
)


class Written(Struct, gc=False):
    digits: str
    """With their separators, and `-` for the sign."""
    scale: int = 0
    """The power of ten of a word such as `million` after them."""
    formula: str | None = None
    """What they are only a part of."""
    range: str | None = None
    """The range or the alternatives that they end."""


def last_number(text: str) -> Written | None:
    """Ids, dates, times, versions, links and citations are passed over."""
    text = _respelt(text)
    matches = list(_DIGITS.finditer(text))
    for passed_over, match in enumerate(reversed(matches)):
        if passed_over > MOST_PASSED_OVER:
            raise RowError(
                f"the text ends in more than {MOST_PASSED_OVER:,} ids and dates. Give a `pattern`."
            )
        signed = _with_sign(text, match)
        if signed is None:
            continue
        digits, start = signed
        end = match.end()
        is_bracketed = text[start - 1 : start] == "[" and text[start - 2 : start] not in ("[[", "\\[")
        if is_bracketed and len(matches) > 1:
            return Written(digits, formula=text[start - 1 : end + 1])  # The answer, or a source?
        scale = 0
        words = _SCALE.match(text, end)
        if words:
            scale = sum(_SCALES.get(word.lower(), 0) for word in _SCALE_WORD.findall(words[0]))
            end = words.end()
        written = Written(digits, scale, formula_around(text, start, end), range_with_word(text, start, end))
        earlier = matches[-passed_over - 2] if passed_over + 1 < len(matches) else None
        if earlier and _joint(text, earlier, match):
            written.range = text[earlier.start() : end]
        return written
    return None


def range_cut_by(text: str, picked: tuple[int, int], matched: tuple[int, int]) -> str | None:
    """The range of which a pattern picks one end. It is meant if the match holds the dash or the word."""
    start, end = picked
    for first, second in pairwise(_DIGITS.finditer(text, max(0, start - REACH), end + REACH)):
        if any(each.start() < end and start < each.end() for each in (first, second)):
            joint = _joint(text, first, second)
            if joint and not (matched[0] <= joint[0] and joint[1] <= matched[1]):
                return text[first.start() : second.end()]
    return None


def _joint(text: str, first: re.Match[str], second: re.Match[str]) -> tuple[int, int] | None:
    joint = joint_between(text, first.end(), second.span())
    return joint if joint and _with_sign(text, first) and _with_sign(text, second) else None


def _respelt(text: str) -> str:
    """With one spelling for each separator and power of ten, and without links and citations."""
    if not text.isascii():
        text = _OTHER_SEPARATOR.sub(lambda match: _OTHER_SEPARATORS[match[0]], text)
    if "-to-" in text:
        text = _HYPHENED_TO.sub(" to ", text)
    if "://" in text:
        text = _URL.sub("", text)
    if "[" in text or "【" in text:
        text = _CITATIONS.sub(" ", text)
    if _POWER_MARK.search(text):
        text = _POWER_OF_TEN.sub(lambda match: "e" + "".join(match.groups("")).translate(_SUPERSCRIPTS), text)
    return text


def _with_sign(text: str, match: re.Match[str]) -> tuple[str, int] | None:
    """The digits with their sign, and where that starts. None if they are no quantity."""
    digits, start = match[0], match.start()
    if not digits.isdecimal() and _NO_QUANTITY.fullmatch(digits):
        return None
    if start == 0 or (text[start - 1] in " \n" and text[start - 2 : start - 1] not in _CURRENCY_ENDS):
        return digits, start
    lead = _LEAD.search(text, max(0, start - 8), start)
    assert lead is not None
    is_factor = text[start - 1] == "x" and text[start - 2 : start - 1].isdecimal()
    if not lead["currency"] and not is_factor and _ID_BEFORE.search(text, max(0, start - 40), start):
        return None
    return ("-" if lead["minus"] or lead["inner"] else "") + (lead["point"] or "") + digits, lead.start()


def value_of(written: str, decimal_separator: str) -> Decimal | None:
    """None unless its separators follow the convention."""
    if written.isdecimal():
        return Decimal(written)
    written = written.replace("{,}", ",").replace("\\!", "").replace("\\,", "\u2009").replace("\u2212", "-")
    if not _READABLE[decimal_separator].fullmatch(written.removeprefix("-")):
        return None
    return Decimal(written.translate(_PLAIN[decimal_separator]))


def is_one_number(text: str) -> bool:
    return len(_DIGITS.findall(_respelt(text))) == 1
