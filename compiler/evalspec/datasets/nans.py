"""NaN and Infinity, which pandas and Python write and JSON does not have."""

import math
import re
from typing import Any

from evalspec.datasets.model import DatasetError
from evalspec.datasets.sources import Reading

_TEXT_OR_NAN = re.compile(rb'("[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?)|NaN|Infinity')


def as_overflows(source: bytes) -> bytes:
    """The JSON with each written as a number too large to hold, which parses as infinite."""
    if b"NaN" not in source and b"Infinity" not in source:
        return source
    return _TEXT_OR_NAN.sub(lambda found: found[1] or b"1e999", source)


def without_nans(record: dict[str, Any], reading: Reading, line: int) -> dict[str, Any]:
    """They become null, except in a column that the suite reads: there null might skip a check."""
    for name, value in record.items():
        if name == "inputs" and type(value) is dict:
            without_nans(value, reading, line)
        elif _has_nan(value):
            if name in reading.needed:
                fix = "JSON has neither, so write null or a number"
                raise DatasetError(f"the column `{name}` holds NaN or Infinity", fix, line=line)
            record[name] = _nulled(value)
    return record


def _has_nan(value: Any) -> bool:
    if type(value) is float:
        return not math.isfinite(value)
    if type(value) is dict:
        return any(map(_has_nan, value.values()))
    return type(value) is list and any(map(_has_nan, value))


def _nulled(value: Any) -> Any:
    if type(value) is dict:
        return {key: _nulled(each) for key, each in value.items()}
    if type(value) is list:
        return [_nulled(each) for each in value]
    return None if _has_nan(value) else value
