"""JSON and JSONL files."""

import re
from functools import partial
from typing import Any, TextIO

import msgspec
from msgspec import Raw

from evalspec.datasets.model import TOO_DEEP, DatasetError, Records, not_a_row
from evalspec.datasets.nans import as_overflows, without_nans
from evalspec.datasets.rows_key import pick_rows, refuse_rows_key
from evalspec.datasets.sources import Reading

MAX_BYTES = 500_000_000
_BATCH_CHARACTERS = 1 << 15

_decode = msgspec.json.Decoder().decode
_decode_row = msgspec.json.Decoder(dict[str, Any]).decode
_decode_overflows = msgspec.json.Decoder(float_hook=float).decode
_encode = msgspec.json.Encoder().encode
_FAULTS = (msgspec.DecodeError, RecursionError, UnicodeError)


def is_one_object_a_line(stream: TextIO) -> bool:
    """Whether a whole object on the first line is followed by another, which no JSON document allows."""
    lines = (line for line in iter(partial(stream.readline, MAX_BYTES), "") if line.strip())
    first, second = next(lines, "").strip(), next(lines, "").lstrip("\ufeff \t")
    return first.startswith("{") and second.startswith("{") and _is_whole(first)


def _is_whole(text: str) -> bool:
    try:
        msgspec.json.decode(as_overflows(text.encode(errors="replace")), type=Raw)
    except _FAULTS:
        return False
    return True


def jsonl_records(stream: TextIO, reading: Reading) -> Records:
    line = 1
    while texts := stream.readlines(_BATCH_CHARACTERS):
        records = _all_sound(texts, reading.trusted)
        yield from enumerate(records, line) if records else _one_by_one(texts, line, reading)
        line += len(texts)


def _all_sound(texts: list[str], trusted: bool) -> list[dict[str, Any]] | None:
    """The lines' records, or None if any of them needs a closer look."""
    try:
        records = list(map(_decode_row, texts))
    except _FAULTS:
        return None
    return records if trusted or "".join(texts).count('"') == _quotes(records) else None


def _one_by_one(texts: list[str], first_line: int, reading: Reading) -> Records:
    hint = "put each row on one line, or set `format: json`"
    for line, text in enumerate(texts, first_line):
        # Files that were joined end to end keep their byte-order marks.
        source = text.lstrip("\ufeff").rstrip().encode(errors="replace")
        if source:
            yield line, _record(source, line, reading, hint)


def json_records(text: str, reading: Reading) -> Records:
    source = text.encode(errors="replace")
    if not source.strip():
        return
    hint, rows_key = "for one object on each line, set `format: jsonl`", reading.option("rows_key")
    shape = list[Raw] | dict[str, Raw] | str | float | bool | None
    try:
        top = _parse(source, shape, 1, hint)
    except DatasetError:
        source = as_overflows(source)
        top = _parse(source, shape, 1, hint)
    start = 0
    if isinstance(top, dict):
        if not reading.trusted:
            _check_keys(source, None)
        raw = pick_rows(top, rows_key, _holds_rows, _entries)
        start, top = source.index(raw), _parse(raw, list[Raw], 1, hint)
    elif isinstance(top, list):
        refuse_rows_key(rows_key)
    else:
        raise not_a_row(top, 1)
    line = 1 + source.count(b"\n", 0, start)
    for raw in map(bytes, top):
        found = source.index(raw, start)
        line += source.count(b"\n", start, found)
        yield line, _record(raw, line, reading, hint)
        line += raw.count(b"\n")
        start = found + len(raw)


def _holds_rows(raw: Raw) -> bool:
    return re.match(rb"\[\s*\{", raw) is not None


def _entries(raw: Raw) -> dict[str, Raw]:
    return msgspec.json.decode(raw, type=dict[str, Raw]) if re.match(rb"\{", raw) else {}


def _record(source: bytes, line: int, reading: Reading, hint: str) -> dict[str, Any]:
    try:
        record = _decode(source)
    except _FAULTS:
        record = _record_with_nans(as_overflows(source), line, reading, hint)
    if type(record) is not dict:
        raise not_a_row(record, line)
    if not reading.trusted and source.count(b'"') != _quotes(record):
        _check_keys(source, line)
    return record


def _record_with_nans(source: bytes, line: int, reading: Reading, hint: str) -> Any:
    try:
        record = _decode_overflows(source)
        return without_nans(record, reading, line) if type(record) is dict else record
    except RecursionError:
        raise DatasetError(*TOO_DEEP, line=line) from None
    except _FAULTS as error:
        raise _syntax_error(source, str(error), line, hint) from None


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
    if b"\0" in source[:4]:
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


def _check_keys(source: bytes, line: int | None) -> None:
    import json

    def check(pairs: list[tuple[str, Any]]) -> None:
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise DatasetError(f"the key {key!r:.80} is given twice in one object", "keep one", line=line)
            seen.add(key)

    try:
        json.loads(source.decode(), object_pairs_hook=check, parse_int=str)
    except RecursionError:
        raise DatasetError(*TOO_DEEP, line=line) from None
    except ValueError as error:
        raise DatasetError(f"invalid JSON: {error}", line=line) from None
