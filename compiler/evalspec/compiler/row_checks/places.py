"""A row's check as nodes. Rows are read without positions, so these are found only when they are needed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalspec.compiler.source.nodes import Node, Source
from evalspec.compiler.source.parsing import to_node
from evalspec.compiler.workspace import Workspace, settled
from evalspec.datasets import DatasetError, Row
from evalspec.datasets.text import read_text
from evalspec.datasets.yaml import nodes as yaml_nodes
from evalspec.datasets.yaml.composer import compose_all
from evalspec.language.templates import as_text

_MOST_BYTES = 20_000_000


class Places:
    def __init__(self, workspace: Workspace, dataset: Node) -> None:
        self._workspace = workspace
        self._inline = dataset["rows"].items if "rows" in dataset else []
        self._paths: dict[str, Path] = {}
        self._sources: dict[Path, Source] = {}
        self._mappings: dict[Path, dict[int, list[yaml_nodes.Mapping]]] = {}

    def file_of(self, row: Row, number: int) -> Path:
        """`number` counts the dataset's rows from 0."""
        if row.file is None:
            return self._inline[number].source.path
        if row.file not in self._paths:
            self._paths[row.file] = settled(self._workspace.folder / row.file)
        return self._paths[row.file]

    def row_start(self, row: Row, number: int) -> Node:
        if row.file is None:
            return self._inline[number]
        return Node(None, self._line(row, number, ""), (row.line or 1) - 1, (row.line or 1) - 1)

    def check(self, row: Row, number: int, column: str, index: int, value: Any) -> Node:
        """Where the file shows the check, or else a copy of it as JSON, on the row's line."""
        for holder in self._row_nodes(row, number):
            cell = holder.entries.get(column) or holder.section("inputs").get(column)
            for node in cell.items[index : index + 1] if cell else ():
                if node.plain() == value:
                    return node.copy()
        source = self._line(row, number, json.dumps(value, ensure_ascii=False))
        for document in _documents(source.text):
            node = to_node(document, source)
            if node.plain() == value:
                return node
        return unplaced(value, source, source.text.count("\n"))

    def _row_nodes(self, row: Row, number: int) -> Iterator[Node]:
        if row.file is None:
            yield self._inline[number]
            return
        path = self.file_of(row, number)
        if path.suffix in (".jsonl", ".ndjson"):
            source = self._line(row, number, self._source(path).line(row.line or 1))
            yield from (to_node(each, source) for each in _documents(source.text))
        elif path.suffix in (".yaml", ".yml", ".json"):
            source = self._source(path)
            if path not in self._mappings:
                self._mappings[path] = _mappings_by_line(_documents(source.text))
            yield from (to_node(each, source) for each in self._mappings[path].get(row.line or 1, ()))

    def _line(self, row: Row, number: int, text: str) -> Source:
        node = None if row.file else self._inline[number]
        line = node.source.position(node.start).line if node else row.line or 1
        return Source(self.file_of(row, number), "\n" * (line - 1) + text)

    def _source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path)
            with suppress(DatasetError):
                self._sources[path] = Source(path, read_text(path, limit=_MOST_BYTES))
        return self._sources[path]


def unplaced(value: Any, source: Source, offset: int = 0, key: Node | None = None) -> Node:
    node = Node(value, source, offset, offset, key=key)
    if isinstance(value, dict):
        node.value = {
            name: unplaced(each, source, offset, unplaced(name, source, offset))
            for name, each in value.items()
        }
    elif isinstance(value, list):
        node.value = [unplaced(each, source, offset) for each in value]
    else:
        spell(node, value)
    return node


def spell(node: Node, value: Any) -> None:
    """How it was quoted is unknown, so it gets the style in which it would be a mistake."""
    node.written = "null" if value is None else as_text(value)
    node.style = '"' if "\b" in node.written else ""


def _documents(text: str) -> list[yaml_nodes.Node]:
    try:
        return list(compose_all(text))
    except DatasetError:
        return []


def _mappings_by_line(nodes: list[yaml_nodes.Node]) -> dict[int, list[yaml_nodes.Mapping]]:
    found: dict[int, list[yaml_nodes.Mapping]] = {}
    for node in nodes:
        if isinstance(node, yaml_nodes.Mapping):
            found.setdefault(node.line, []).append(node)
            nodes += node.values.values()
        elif isinstance(node, yaml_nodes.Sequence):
            nodes += node.items
    return found
