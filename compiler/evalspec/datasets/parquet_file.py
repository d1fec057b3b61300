"""Parquet files, read a batch at a time. Each row's number stands in for its line."""

from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from importlib import import_module
from typing import Any, BinaryIO

from evalspec.datasets.model import DatasetError, Records
from evalspec.datasets.nans import without_nans
from evalspec.datasets.sources import Reading

_PLAIN = {str, int, bool, type(None)}


def parquet_records(stream: BinaryIO, reading: Reading) -> Records:
    count = 0
    for names, columns in _batches(stream):
        if len(set(names)) < len(names):
            raise DatasetError("two columns have one name", "rename or remove one")
        unusual = [name for name, cells in zip(names, columns, strict=True) if set(map(type, cells)) - _PLAIN]
        for cells in zip(*columns, strict=True):
            count += 1
            record = dict(zip(names, cells, strict=True))
            for name in unusual:
                try:
                    record[name] = _json_value(record[name], name in reading.needed)
                except UnicodeError:
                    message = f"the column `{name}` holds bytes that are no text"
                    raise DatasetError(message, "store them as text, such as base64", line=count) from None
            yield count, without_nans(record, reading, count) if unusual else record


def _batches(stream: BinaryIO) -> Iterator[tuple[list[str], list[Any]]]:
    try:
        arro3 = import_module("arro3.io")
    except ImportError:
        fix = "install evalspec with its `parquet` extra, or run `pip install arro3-io` in its environment"
        raise DatasetError("reading Parquet needs the package arro3-io", fix) from None
    try:
        for batch in arro3.read_parquet(stream):
            yield batch.schema.names, [column.to_pylist() for column in batch.columns]
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust library is no Exception.
        raise DatasetError(f"cannot read the Parquet file ({error})", "download or write it again") from None


def _json_value(value: Any, is_needed: bool) -> Any:
    if type(value) in _PLAIN or type(value) is float:
        return value
    if isinstance(value, dict):
        return {key: _json_value(each, is_needed) for key, each in value.items()}
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # The pairs of a map.
            return {str(key): _json_value(each, is_needed) for key, each in value}
        return [_json_value(each, is_needed) for each in value]
    if isinstance(value, bytes):
        return _decoded(value, is_needed)
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _decoded(content: bytes, is_needed: bool) -> str | None:
    """Old writers store text as bytes. Images and the like become null where nothing reads them."""
    try:
        return content.decode()
    except UnicodeError:
        if is_needed:
            raise
        return None
