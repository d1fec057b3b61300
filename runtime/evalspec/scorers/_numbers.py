"""Reads numbers out of prose. What could be read in two ways is not read at all."""

import re
from decimal import Decimal

_LETTER = "A-Za-z\u00c0-\u024f_"
_CURRENCY = r"(?:\\?[$€£¥₹]|USD|EUR|GBP|CHF|Rs\.?)"
_CURRENCY_ENDS = frozenset("$€£¥₹DRPF")
_MINUS = "-\u2010\u2011\u2012\u2013\u2212\uff0d"
_GROUPING = "'’\u00a0\u2009\u202f"
# Everything that hangs together, so that no part of a date, a version or a fraction is taken for a number.
_DIGITS = re.compile(
    rf"\d\d*+(?:[{_MINUS}]\d\d?[{_MINUS}]\d++|(?:[.,:/^]|\{{,\}}|\}}\{{|\\,|,\\!)\d++"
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


def last_number(text: str) -> str | None:
    """As it is written, with `-` for its sign. Ids, dates, times and versions are passed over."""
    for match in reversed(list(_DIGITS.finditer(text))):
        written, start = match[0], match.start()
        if not written.isdecimal() and _NO_QUANTITY.fullmatch(written):
            continue
        if start == 0 or (text[start - 1] in " \n" and text[start - 2 : start - 1] not in _CURRENCY_ENDS):
            return written
        lead = _LEAD.search(text, max(0, start - 8), start)
        assert lead is not None
        if lead["currency"] or not _ID_BEFORE.search(text, max(0, start - 40), start):
            return ("-" if lead["minus"] or lead["inner"] else "") + (lead["point"] or "") + written
    return None


def value_of(written: str, decimal_separator: str) -> Decimal | None:
    """None unless its separators follow the convention."""
    if written.isdecimal():
        return Decimal(written)
    written = written.replace("{,}", ",").replace("\\!", "").replace("\\,", "\u2009").replace("\u2212", "-")
    if not _READABLE[decimal_separator].fullmatch(written.removeprefix("-")):
        return None
    return Decimal(written.translate(_PLAIN[decimal_separator]))


def is_one_number(text: str) -> bool:
    return len(_DIGITS.findall(text)) == 1
