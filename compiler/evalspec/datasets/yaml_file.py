"""YAML files: a list of rows, a mapping that holds one, or a document for each row."""

from collections.abc import Collection
from typing import Any

from evalspec.datasets.json_file import not_a_row, only_list
from evalspec.datasets.model import Records
from evalspec.datasets.yaml.composer import compose_all
from evalspec.datasets.yaml.nodes import Mapping, Node, Scalar, Sequence, to_value
from evalspec.datasets.yaml.scalars import cell_value

MAX_BYTES = 20_000_000


def yaml_records(source: str, text_columns: Collection[str], id_column: str) -> Records:
    documents = list(compose_all(source))
    if len(documents) == 1 and isinstance(top := documents[0], Mapping):
        lists = {
            key: node
            for key, node in top.values.items()
            if isinstance(node, Sequence) and node.items and isinstance(node.items[0], Mapping)
        }
        documents = [lists[only_list(lists)]]
    for document in documents:
        for node in document.items if isinstance(document, Sequence) else [document]:
            if not isinstance(node, Mapping):
                raise not_a_row(to_value(node), node.line)
            yield node.line, _row_value(node, text_columns, id_column)


def _row_value(row: Mapping, text_columns: Collection[str], id_column: str) -> dict[str, Any]:
    def cell(name: str, node: Node) -> Any:
        if name == "inputs" and isinstance(node, Mapping):
            return _row_value(node, text_columns, id_column)
        if isinstance(node, Scalar):
            return cell_value(node.value, node.text, is_text=name in text_columns, is_id=name == id_column)
        return to_value(node)

    return {name: cell(name, node) for name, node in row.values.items()}
