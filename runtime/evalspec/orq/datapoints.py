"""Between rows and orq's datapoints, whose `inputs` hold only scalars."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from evalspec.datasets import Row
from evalspec.errors import FatalError
from evalspec.plan import Dataset
from evalspec.providers.orq import Resource
from evalspec.transcripts.history import is_chat

Values = dict[str, Any]

BATCH = 4093
"""Rows in one request. It is no round number, so that a multiple of it marks a fill that broke off."""

_LARGEST_EXACT = 2**53


class Layout:
    """How each column is stored, as the rows of `create_from` and the declared `columns` show.

    An undeclared column with any value that orq cannot hold is JSON text throughout. A declared one keeps its
    scalars, since a run converts them again. No other text is ever parsed.
    """

    def __init__(self, dataset: Dataset, local: Iterable[Row]) -> None:
        self._declared = dataset.columns
        self._encoded = {name for name, kind in dataset.columns.items() if kind in ("list", "json")}
        self._types: defaultdict[str, set[type]] = defaultdict(set)
        self._whole_floats: set[str] = set()
        common: set[str] | None = None
        self._count = 0
        for row in local:
            self._count += 1
            common = set(row.values) if common is None else common & row.values.keys()
            for name, value in row.values.items():
                self._types[name].add(type(value))
                if not _can_hold(name, value):
                    self._encoded.add(name)
                elif type(value) is float and value.is_integer():
                    self._whole_floats.add(name)
        self.in_every_row = common or set()

    def is_half_filled(self, stored: int) -> bool:
        return stored < self._count and stored % BATCH == 0

    def datapoint(self, values: Values, written: Values) -> Resource:
        """`written` is the row before its declared columns were converted. Other tools read it that way."""
        inputs = dict(values)
        datapoint: Resource = {"inputs": inputs}
        if is_chat(inputs.get("messages")):
            datapoint["messages"] = inputs.pop("messages")
        for name in self._encoded & inputs.keys():
            inputs[name] = msgspec.json.encode(inputs[name]).decode()
        for name in self._declared.keys() & inputs.keys() & written.keys():
            # The server may give 5.0 back as 5.
            is_whole_float = type(written[name]) is float and written[name].is_integer()
            if _can_hold(name, written[name]) and not is_whole_float:
                inputs[name] = written[name]
        # A blank one stays among the inputs, where it can be told from none at all.
        if inputs.get("expected_output"):
            datapoint["expected_output"] = inputs.pop("expected_output")
        return datapoint

    def values(self, datapoint: Resource) -> Values:
        """Declared columns are left for the row reader to convert."""
        values = dict(datapoint.get("inputs") or {})
        for name in ("expected_output", "messages"):
            if datapoint.get(name) not in (None, "", []):
                values[name] = datapoint[name]
        for name, value in values.items():
            if type(value) is str and name in self._encoded and name not in self._declared:
                values[name] = self._decoded(name, value, datapoint["_id"])
            # The server may not tell 5.0 from 5, and an id that is a row's hash does.
            elif type(value) is int and name in self._whole_floats and int not in self._types[name]:
                values[name] = float(value)
        return values

    def _decoded(self, name: str, text: str, datapoint_id: str) -> Any:
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(text)
            # Text in place of a list would turn `in` into a search for a substring.
            if type(value) is not str or str in self._types[name]:
                return value
        if str in self._types[name]:
            return text
        raise FatalError(
            f"the datapoint {datapoint_id} has {text!r:.80} in `{name}`, where `create_from` has no text. "
            "Write it as JSON of the same shape in the Studio, or declare its type in `columns`."
        )


def _can_hold(name: str, value: Any) -> bool:
    if name == "expected_output":
        return value is None or type(value) is str
    return type(value) not in (list, dict) and not (type(value) is int and abs(value) > _LARGEST_EXACT)
