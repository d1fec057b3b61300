"""YAML files: a list of rows, a mapping that holds one, or a document for each row."""

from collections.abc import Collection
from typing import Any

from evalspec.datasets.model import Records, not_a_row
from evalspec.datasets.rows_key import pick_rows, refuse_rows_key
from evalspec.datasets.sources import Reading
from evalspec.datasets.yaml.composer import compose_all
from evalspec.datasets.yaml.nodes import Mapping, Node, Scalar, Sequence, to_value
from evalspec.datasets.yaml.scalars import cell_value

MAX_BYTES = 20_000_000


def yaml_records(source: str, reading: Reading) -> Records:
    text_columns = {name for name, kind in reading.dataset.columns.items() if kind == "text"}
    id_column, rows_key = reading.dataset.id or "id", reading.option("rows_key")
    documents = list(compose_all(source))
    if len(documents) == 1 and isinstance(documents[0], Mapping):
        documents = [pick_rows(documents[0].values, rows_key, _holds_rows, _entries)]
    else:
        refuse_rows_key(rows_key)
    for document in documents:
        for node in document.items if isinstance(document, Sequence) else [document]:
            if not isinstance(node, Mapping):
                raise not_a_row(to_value(node), node.line)
            yield node.line, _row_value(node, text_columns, id_column)


def _holds_rows(node: Node) -> bool:
    return isinstance(node, Sequence) and bool(node.items) and isinstance(node.items[0], Mapping)


def _entries(node: Node) -> dict[str, Node]:
    return node.values if isinstance(node, Mapping) else {}


def _row_value(row: Mapping, text_columns: Collection[str], id_column: str) -> dict[str, Any]:
    def cell(name: str, node: Node) -> Any:
        if name == "inputs" and isinstance(node, Mapping):
            return _row_value(node, text_columns, id_column)
        if isinstance(node, Scalar):
            return cell_value(node.value, node.text, is_text=name in text_columns, is_id=name == id_column)
        return to_value(node)

    return {name: cell(name, node) for name, node in row.values.items()}
