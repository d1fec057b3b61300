"""orq's datapoint shape: `inputs`, `expected_output` and `messages`."""

from contextlib import suppress
from typing import Any

import msgspec

from evalspec.datasets.model import DatasetError

# The server's own fields would make a row differ from the local row that it was created from.
_BOOKKEEPING = frozenset(
    (
        "_id",
        "dataset_id",
        "workspace_id",
        "created",
        "updated",
        "created_by_id",
        "updated_by_id",
        "snapshot_version",
    )
)


def flatten(record: dict[str, Any], *, parse_text: bool) -> dict[str, Any]:
    """The record with its `inputs` as columns. `parse_text` is for cells, which hold objects as JSON."""
    inputs = record.get("inputs")
    is_stored = "_id" in record and "dataset_id" in record
    if parse_text and type(inputs) is str and inputs.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            inputs = msgspec.json.decode(inputs)
    if type(inputs) is not dict and not (is_stored and inputs is None):
        return record
    values = dict(inputs or {})
    for key, value in record.items():
        name = "expected_output" if key == "expectedOutput" else key
        if name == "inputs" or (is_stored and name in _BOOKKEEPING):
            continue
        if name in ("expected_output", "messages") and (value is None or value == []):
            continue
        if values.setdefault(name, value) != value:
            raise DatasetError(f"{name!r:.80} is both inside `inputs` and beside it", "rename one")
    return values
