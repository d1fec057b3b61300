"""The values of JSON Schema's `format` that are checked. A check gives a false value or raises ValueError.

The library checks most of these only if an optional package is installed, and no verdict may depend on that.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from functools import partial
from ipaddress import IPv4Address, IPv6Address
from typing import Any

_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_HOSTNAME = rf"(?=.{{1,253}}\Z){_LABEL}(?:\.{_LABEL})*"
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]++"
_EMAIL = rf"""(?:{_ATOM}(?:\.{_ATOM})*+|"[ !#-~]*")@(?:{_HOSTNAME}|\[[A-Za-z0-9:.]+\])"""
_HEX = "[0-9A-Fa-f]"
_UUID = rf"{_HEX}{{8}}-{_HEX}{{4}}-%s{_HEX}{{3}}-{_HEX}{{4}}-{_HEX}{{12}}"
_DATE = r"\d{4}-\d\d-\d\d"
# The offset is optional, as it is in pydantic, which writes most such schemas.
_TIME = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:[Zz]|[+-]\d\d(?::?\d\d)?)?"
_DURATION = r"-?P(?!\Z)(?:\d+Y)?(?:\d+M)?(?:\d+W)?(?:\d+D)?(?:T(?!\Z)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?"


def _uri(*, relative: bool = False, more: str = "") -> str:
    """RFC 3986. `more` are further characters that may stand unescaped."""

    def run_of(marks: str) -> str:
        return rf"(?:[A-Za-z0-9._~!$&'()*+,;={marks}{more}-]|%{_HEX}{{2}})*+"

    authority = rf"//(?:{run_of(':')}@)?(?:\[[0-9A-Fa-f:.]+\]|{run_of('')})(?::\d*+)?(?![^/?#])"
    scheme = r"[A-Za-z][A-Za-z0-9+.-]*+:"
    start = rf"(?:{scheme}|(?![^/?#:]*+:))" if relative else scheme
    return rf"{start}(?:{authority}|(?!//)){run_of(':@/')}(?:\?{run_of(':@/?')})?(?:#{run_of(':@/?')})?"


def _written_as(pattern: str, parse: Callable[[str], object] = bool) -> Callable[[Any], bool]:
    """A format says nothing about a value of another type."""

    def check(value: Any) -> bool:
        if type(value) is not str:
            return True
        if not re.fullmatch(pattern, value, re.ASCII):
            return False
        parse(value.upper())
        return True

    return check


def _fits_bits(bits: int, value: Any) -> bool:
    return type(value) not in (int, float) or (
        value % 1 == 0 and -(2 ** (bits - 1)) <= value < 2 ** (bits - 1)
    )


_BEYOND_ASCII = "\u00a0-\U0010ffff"
FORMATS: dict[str, Callable[[Any], bool]] = {
    "date": _written_as(_DATE, date.fromisoformat),
    "date-time": _written_as(rf"{_DATE}[Tt ]{_TIME}", datetime.fromisoformat),
    "time": _written_as(_TIME, time.fromisoformat),
    "duration": _written_as(_DURATION),
    "email": _written_as(_EMAIL),
    "hostname": _written_as(_HOSTNAME),
    "ipv4": _written_as(r"[\d.]+", IPv4Address),
    "ipv6": _written_as(r"[0-9A-Fa-f:.]+", IPv6Address),
    "uri": _written_as(_uri()),
    "uri-reference": _written_as(_uri(relative=True)),
    "iri": _written_as(_uri(more=_BEYOND_ASCII)),
    "iri-reference": _written_as(_uri(relative=True, more=_BEYOND_ASCII)),
    "json-pointer": _written_as(r"(?:/(?:[^~]|~[01])*+)?"),
    "uuid": _written_as(_UUID % _HEX),
    "uuid4": _written_as(_UUID % "4"),
    # From OpenAPI. The last three hold for any value.
    "int32": partial(_fits_bits, 32),
    "int64": partial(_fits_bits, 64),
    **dict.fromkeys(("float", "double", "password"), lambda value: True),
}
