"""Payment cards and IBANs. Both have a checksum, so their context does not matter."""

from collections.abc import Iterator

from evalspec.scorers.pii.patterns import DASHES, SPACES, digits_of, lazy

_GAP = f"[{DASHES}{SPACES}]"
_CARD = lazy(
    # Not the tail of an id, of a decimal fraction or of a longer row of groups.
    rf"\d(?<![A-Za-z\d]\d)(?<!\d\.\d)(?<!(?<![\d/-])\d{{4}}{_GAP}\d)\d{{3}}"
    rf"(?:\d{{9,15}}|(?:\.\d{{4}}){{3}}"
    rf"|{_GAP}\d{{6}}{_GAP}\d{{4,5}}|(?:{_GAP}\d{{4}}){{3}}(?P<tail>{_GAP}\d{{3}})?)(?![A-Za-z\d])"
)
_ISSUED = lazy(
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"  # Diners Club
    r"|(?:6011|64[4-9]\d|6[25]\d\d|352[89]|35[3-8]\d|220[0-4])\d{12,15}"  # Discover, UnionPay, JCB, Mir
    r"|(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{9,15}"  # Maestro
)

_IBAN_CHECK_DIGITS = lazy(rf"[0-9](?<=(?<![A-Za-z0-9])[A-Za-z]{{2}}.)[0-9](?={_GAP}?[A-Za-z0-9]{{4}})")
_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_OF = {
    country: lazy(rf"[A-Za-z0-9](?:{_GAP}?[A-Za-z0-9]){{{length - 1}}}(?![A-Za-z0-9])")
    for length, countries in _COUNTRIES_BY_LENGTH.items()
    for country in countries.split()
}


def find_cards(text: str) -> Iterator[tuple[int, int]]:
    for match in _CARD().finditer(text):
        # Three digits after four groups are the end of a long number, or its security code.
        for end in (match.end(), match.start("tail")) if match["tail"] else (match.end(),):
            digits = digits_of(text[match.start() : end])
            if _ISSUED().fullmatch(digits) and _passes_luhn(digits):
                yield match.start(), end
                break


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def find_ibans(text: str) -> Iterator[tuple[int, int]]:
    for check_digits in _IBAN_CHECK_DIGITS().finditer(text):
        start = check_digits.start() - 2
        pattern = _IBAN_OF.get(text[start : start + 2].upper())
        match = pattern().match(text, start) if pattern else None
        if match:
            values = [str(int(each, 36)) for each in match[0] if each.isalnum()]
            if int("".join(values[4:] + values[:4])) % 97 == 1:
                yield match.span()
