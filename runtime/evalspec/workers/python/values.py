"""Turns what a function returns into JSON values."""

from collections.abc import Mapping
from enum import Enum
from math import isfinite
from typing import Any

from .frameworks import taken_apart


def to_json(value: Any) -> Any:
    """Raises `TypeError` for what JSON cannot hold. NaN and infinity become null."""
    kind = type(value)
    if kind is str or kind is bool or kind is int or value is None:
        return value
    if kind is float:
        return value if isfinite(value) else None
    if kind is dict:
        return {key if type(key) is str else _key(key): to_json(each) for key, each in value.items()}
    if kind is list:
        return [to_json(each) for each in value]
    return to_json(_plainer(value))


def _key(key: Any) -> Any:
    plain = to_json(key)
    if isinstance(plain, dict | list):
        raise TypeError(f"a key of type {type(key).__name__}")
    return plain


def _plainer(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    run = taken_apart(value, to_json)
    if run is not None:
        return run
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    names = _field_names(value)
    if names is not None:
        return {name: getattr(value, name) for name in names}
    return _scalar(value)


def _field_names(value: Any) -> list[str] | None:
    """Those of a dataclass, an attrs class or a msgspec struct."""
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return [field.name for field in dataclasses.fields(value)]
    if hasattr(type(value), "__attrs_attrs__"):
        return [field.name for field in value.__attrs_attrs__]
    return getattr(type(value), "__struct_fields__", None)


def _scalar(value: Any) -> Any:
    import base64
    import datetime
    import decimal
    import uuid

    if isinstance(value, int):
        return int(value)
    if isinstance(value, float | decimal.Decimal):
        return float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, datetime.timedelta):
        return f"PT{value.total_seconds():g}S"
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    raise TypeError(f"an object of type {type(value).__name__}")
