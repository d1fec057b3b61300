"""JSON and JSONL files."""

import re
from collections.abc import Mapping
from typing import Any, TextIO

import msgspec
from msgspec import Raw

from evalspec.datasets.model import TOO_DEEP, DatasetError, Records

MAX_BYTES = 500_000_000
_BATCH_CHARACTERS = 1 << 15

_decode = msgspec.json.Decoder().decode
_decode_row = msgspec.json.Decoder(dict[str, Any]).decode
_encode = msgspec.json.Encoder().encode
_FAULTS = (msgspec.DecodeError, RecursionError, UnicodeError)


def jsonl_records(stream: TextIO, trusted: bool) -> Records:
    line = 1
    while texts := stream.readlines(_BATCH_CHARACTERS):
        yield from (
            enumerate(records, line)
            if (records := _all_sound(texts, trusted))
            else _one_by_one(texts, line, trusted)
        )
        line += len(texts)


def _all_sound(texts: list[str], trusted: bool) -> list[dict[str, Any]] | None:
    """The lines' records, or None if any of them needs a closer look."""
    try:
        records = list(map(_decode_row, texts))
    except _FAULTS:
        return None
    return records if trusted or "".join(texts).count('"') == _quotes(records) else None


def _one_by_one(texts: list[str], first_line: int, trusted: bool) -> Records:
    for line, text in enumerate(texts, first_line):
        try:
            record = _decode(text)
        except _FAULTS:
            # Files that were joined end to end keep their byte-order marks.
            if not (text := text.lstrip("\ufeff").rstrip()):
                continue
            record = _parse(
                text.encode(errors="replace"), Any, line, "put each row on one line, or name the file .json"
            )
        if type(record) is not dict:
            raise not_a_row(record, line)
        if not trusted and text.count('"') != _quotes(record):
            _check_keys(text, line)
        yield line, record


def json_records(text: str, trusted: bool) -> Records:
    source = text.encode(errors="replace")
    if not source.strip():
        return
    hint = "a file with one object on each line must be named .jsonl"
    top = _parse(source, list[Raw] | dict[str, Raw] | str | float | bool | None, 1, hint)
    start = 0
    if isinstance(top, dict):
        if not trusted:
            _check_keys(text, None)
        lists = {key: raw for key, raw in top.items() if re.match(rb"\[\s*\{", raw)}
        raw = lists[only_list(lists)]
        start, top = source.index(raw), _parse(raw, list[Raw], 1, hint)
    elif not isinstance(top, list):
        raise not_a_row(top, 1)
    line = 1 + source.count(b"\n", 0, start)
    for raw in map(bytes, top):
        found = source.index(raw, start)
        line += source.count(b"\n", start, found)
        record = _parse(raw, Any, line, hint)
        if type(record) is not dict:
            raise not_a_row(record, line)
        if not trusted and raw.count(b'"') != _quotes(record):
            _check_keys(raw.decode(), line)
        yield line, record
        line += raw.count(b"\n")
        start = found + len(raw)


def only_list(lists: Mapping[str, object]) -> str:
    """The key of the one list of rows in a file that is an object."""
    if len(lists) == 1:
        return next(iter(lists))
    found = f"several lists of rows ({', '.join(map(repr, lists)):.200})" if lists else "no list of rows"
    raise DatasetError(f"the file holds {found}", "make it a list with one object for each row", line=1)


def not_a_row(value: Any, line: int) -> DatasetError:
    message = f'a row must be an object such as {{"message": "Hello"}}, and this is {value!r:.60}'
    fix = "give the rows one by one, without brackets around them" if isinstance(value, list) else None
    return DatasetError(message, fix, line=line)


def _parse(source: bytes | Raw, shape: Any, line: int, hint: str) -> Any:
    try:
        return msgspec.json.decode(source, type=shape)
    except RecursionError:
        raise DatasetError(*TOO_DEEP, line=line) from None
    except _FAULTS as error:
        raise _syntax_error(bytes(source), str(error), line, hint) from None


def _syntax_error(source: bytes, fault: str, line: int, hint: str) -> DatasetError:
    """`hint` is the remedy for a file that is in the other JSON format."""
    cause, _, offset = fault.removeprefix("JSON is malformed: ").partition(" (byte ")
    if not offset:
        if "truncated" not in cause:
            return DatasetError(f"invalid JSON: {cause}", "put the value in quotes", line=line)
        cause, offset = "it ends too early", str(len(source.rstrip()))
    at = int(offset.rstrip(")"))
    if word := re.match(rb"-?(NaN|Infinity)", source[at : at + 9]):
        remedy = f"JSON has no {word[1].decode()}, so write null or a number"
    elif b"\0" in source[:4]:
        remedy = "save the file as UTF-8, or set `encoding` (such as utf-16-le)"
    elif source[at : at + 1] in (b"`", b"#", b"/"):
        remedy = "JSON has no comments or code fences, so remove this one"
    elif cause == "trailing characters":
        remedy, at = f"remove them ({hint})", at - 1
    else:
        remedy = "check the quotes, commas and brackets" + (f" ({hint})" if len(source) == 1 else "")
    before = source[:at].decode(errors="ignore")
    column = len(before) - before.rfind("\n")
    return DatasetError(f"invalid JSON: {cause}", remedy, line=line + before.count("\n"), column=column)


def _quotes(value: Any) -> int:
    """A key that is given twice loses its quotes on the way back to JSON, which is far cheaper to count."""
    try:
        return _encode(value).count(b'"')
    except RecursionError:
        return -1


def _check_keys(text: str, line: int | None) -> None:
    import json

    def check(pairs: list[tuple[str, Any]]) -> None:
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise DatasetError(f"the key {key!r:.80} is given twice in one object", "keep one", line=line)
            seen.add(key)

    try:
        json.loads(text, object_pairs_hook=check, parse_int=str)
    except RecursionError:
        raise DatasetError(*TOO_DEEP, line=line) from None
    except ValueError as error:
        raise DatasetError(f"invalid JSON: {error}", line=line) from None
