"""Phone numbers. Digits count as one by their country code, their grouping or the words before them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evalspec.scorers.pii.patterns import DASHES, SPACES, digits_of, lazy, plain
from evalspec.scorers.pii.phone_columns import PhoneColumns
from evalspec.scorers.pii.phone_context import is_called_phone, is_something_else

_RUN = re.compile(rf"\d(?:[{DASHES}{SPACES}./:()（）]{{0,3}}+\d){{6,}}+")
_OPENING = lazy(r"(?:\(?\+ ?\(?|\()\Z")
_NEVER_PHONE = lazy(
    r"(?<![\d.])(?<!\d-)(?<!\+\d{3} )(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d"  # dates, year first
    r"|(?<!\d/)[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)?\d\d"  # and year last
    r"|(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)"  # IP addresses
    r"|[0-2]?\d\.[0-5]\d ?- ?[0-2]?\d\.[0-5]\d"  # opening hours
    r"|(?:19|20)\d\d ?- ?(?:19|20)\d\d"  # spans of years
    r")(?![-./]?\d)|(?<!\d)\d\d?(?::\d\d)+(?:\.\d+)?"  # times
)
_CHUNK = lazy(
    r"(?:\((?=\+\d+\)))?(?:\+ ?)?(?:\((?=\d[\d -]{0,6}\)))?\d+(?:(?:[-.]|\)[-. ]?|[-.]?\((?=\d+\)))\d+)*"
)
_WRITTEN_AS_PHONE = lazy(
    r"(?:1[-. ]?)?(?:\(\d{3}\)[-. ]?|\d{3}(?:[./ ]| ?- ?))\d{3}(?:[. ]| ?- ?)\d{4}"  # 415-555-0132
    r"|(?:[78] ?)?\((?=(?:\D*\d){10,11}\Z)\d{2,3}\)[- ]?\d{3,}(?:[- ]\d{2,})*"  # (11) 91234-5678
    r"|(?=(?:\D*\d){9,12}\Z)(?!\d{5}-\d{4}\Z|\d{3}-\d\d-\d{4}\Z|\d+\.\d+\Z)"  # no ZIP+4, SSN or fraction
    r"(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}(?:[. ]| ?[-/] ?))\d+(?:[-. ]\d{2,})*"  # 020 7946 0958
    r"|0(?:[467]\d{8}|7\d{9}|1[5-7]\d{8,9})"  # mobiles without gaps: 0612345678
    r"|[6-9]\d{4} \d{5}|1[3-9]\d[- ]\d{4}[- ]\d{4}|(?:33|55|81) \d{4} \d{4}"  # India, China, Mexico
)
_FRACTION = lazy(r"\+?\d+\.\d+")
_EXIT_CODE = lazy(r"(?:00|011 )(?=[1-9])")
_MOST_CHUNKS = 8


def find_phones(text: str) -> Iterator[tuple[int, int]]:
    # The plus of a link, at the same length.
    text = text.replace("%2B", "  +")
    position, columns = 0, PhoneColumns(text)
    while run := _RUN.search(text, position):
        start, position = run.span()
        if opening := _OPENING().search(plain(text[max(0, start - 4) : start])):
            start -= len(opening[0])
        stretch = _NEVER_PHONE().sub(lambda match: "_" * len(match[0]), plain(text[start:position]))
        yield from _phones_in(stretch, text, start, columns)


def _phones_in(stretch: str, text: str, offset: int, columns: PhoneColumns) -> Iterator[tuple[int, int]]:
    """Parts are tried too: a stretch may hold more than a number, as in `94105 415-555-0132 24 hours`."""
    chunks = list(_CHUNK().finditer(stretch))
    chunk_digits = [digits_of(chunk[0]) for chunk in chunks]
    taken = 0
    for first, chunk in enumerate(chunks):
        if first < taken or (first > taken and not _is_break(chunks[first - 1], chunk)):
            continue
        international = "+" in chunk[0]
        readings, digits = [], ""
        for last in range(first, min(first + _MOST_CHUNKS, len(chunks))):
            number = stretch[chunk.start() : chunks[last].end()]
            digits += chunk_digits[last]
            if "_" in number or ":" in number or len(digits) > 17:
                break
            if len(digits) >= 7 and (international or _may_end(chunks, last, text, offset)):
                readings.append((last, number, digits))
        best, start = 0, offset + chunk.start()
        # Longest first: it wins a tie, so a certain one spares the look-up of the others.
        for last, number, digits in reversed(readings):
            certainty = _certainty(number, digits, text, start, start in columns) if best < 2 else 0
            if certainty > best:
                best, taken = certainty, last + 1
        if best:
            yield start, offset + chunks[taken - 1].end()


def _is_break(left: re.Match[str], right: re.Match[str]) -> bool:
    """Plain groups with single spaces belong together: no part of a tracking code is a phone number."""
    return left.string[left.end() : right.start()] != " " or not (left[0] + right[0]).isdigit()


def _may_end(chunks: list[re.Match[str]], last: int, text: str, offset: int) -> bool:
    if last + 1 == len(chunks) or _is_break(chunks[last], chunks[last + 1]):
        return True
    following = chunks[last + 1]
    # The 9 of `9am`, the 24 of `24 hours` or `24/7`.
    after = text[offset + following.end() : offset + following.end() + 2]
    return len(following[0]) <= 2 < len(chunks[last][0]) and (after.strip().isalpha() or after == "/7")


def _certainty(number: str, digits: str, text: str, start: int, in_column: bool) -> int:
    """0 for no phone number. Of two readings that start at one place, the more certain wins."""
    before, end = text[max(0, start - 80) : start], start + len(number)
    if "+" in number:
        certainty = _international_certainty(digits)
        # A signed amount or coordinate has to be a real number to count.
        doubtful = _FRACTION().fullmatch(number) or (len(digits) < 10 and number[1:].isdigit())
        if certainty > bool(doubtful) and not is_something_else("", text[end : end + 12]):
            return certainty
        return int(not doubtful and len(digits) <= 15 and (in_column or is_called_phone(before)))
    grouped = _WRITTEN_AS_PHONE().fullmatch(number)
    if in_column or is_called_phone(before):
        if len(digits) > 15 or _FRACTION().fullmatch(number):
            return 0
        return 0 if is_something_else("", text[end : end + 12]) else 2 if grouped else 1
    if not grouped and not _is_dialled_abroad(number, digits):
        return 0
    return 0 if is_something_else(before, text[end : end + 12]) else 2


def _is_dialled_abroad(number: str, digits: str) -> bool:
    """With its country code set apart, as in `0031 6 …`, the right length is enough."""
    exit_code = _EXIT_CODE().match(number)
    if not exit_code or number.isdigit():
        return False
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE as COUNTRIES

    first_group = re.split(r"\D", number[exit_code.end() :])[0]
    needed = 1 if int(first_group) in COUNTRIES else 2
    return _international_certainty(digits[len(exit_code[0].strip()) :]) >= needed


@lru_cache(maxsize=256)
def _international_certainty(digits: str) -> int:
    """2 for a number in use, 1 for one of the right length, such as the made-up ones in test data."""
    import phonenumbers

    try:
        number = phonenumbers.parse("+" + digits)
    except phonenumbers.NumberParseException:
        return 0
    return 2 if phonenumbers.is_valid_number(number) else int(phonenumbers.is_possible_number(number))
