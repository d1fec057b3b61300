"""Tests as rows: a row for each combination of listed values, with files and nested templates resolved."""

import json
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.datasets.media import is_media
from evalspec.datasets.private_files import may_hold_credentials
from evalspec.importers.names import unused
from evalspec.importers.promptfoo.cases import Case
from evalspec.importers.promptfoo.credentials import is_secret
from evalspec.importers.promptfoo.nunjucks import Template, has_tags, rendered, variables_in
from evalspec.importers.promptfoo.reader import FILE, Reader, RefusalError, is_file
from evalspec.phrases import clip

_MOST_COMBINATIONS = 100_000
_MOST_NESTED = 5
_API_KEY = re.compile(r"(?i)(api|access|auth|bearer)[_-]?(key|token)$")
_UNREAD = re.compile(r"\.(py|[cm]?[jt]s|pdf|mp[34]|wav|ogg|m4a|webm|mov|flac|svg|bmp|tiff?|avif|heic)$")


@dataclass
class Row:
    case: Case
    values: dict[str, Any]
    """The variables as promptfoo's templates and code see them."""
    files: dict[str, Path]
    """The variables that stay in their files."""


class Rows:
    def __init__(self, reader: Reader, cases: list[Case]) -> None:
        self._reader = reader
        self.all: list[Row] = []
        for case in cases:
            with reader.collecting():
                self.all += [self._row(case, variables) for variables in self._combinations(case)]
        self.values = [row.values for row in self.all]
        # A template depends only on the types of the values, so one row of each shape will do.
        self._unlike = list({_shape(values): values for values in self.values}.values())
        self.variables = {name for values in self.values for name in values}
        self._inline_mixed_columns()
        self.file_columns = frozenset(name for row in self.all for name in row.files)
        self.id_column, self.checks_column, self.metadata_column, self.output_column = (
            name if name not in self.variables else unused(f"test_{name}", self.variables)
            for name in ("id", "checks", "metadata", "recorded_output")
        )

    @property
    def own_columns(self) -> list[str]:
        return [self.id_column, self.checks_column, self.metadata_column, self.output_column]

    def template(self, node: Node, text: str, **options: Any) -> str:
        template = Template(node, self._unlike, trimmed=self.file_columns, **options)
        converted = template.convert(text)
        if re.search(r"\| tojson(?!\(\s*\d)", converted):
            self._reader.note(node, "`dump` is now `tojson`, which puts a space after each comma and colon.")
        for name in sorted(template.unset):
            self._reader.note(node, f"no test sets the variable `{name}`, so it was left out of this text.")
        return converted

    def written(self) -> Iterator[dict[str, Any]]:
        """Each row for the dataset, without its checks."""
        ids: set[str] = set()
        latest: dict[str, str] = {}
        for row in self.all:
            texts = (" ".join(each.split()) for each in row.values.values() if isinstance(each, str))
            name = row.case.description or clip(next(filter(None, texts), "test"), 60)
            if name in ids:
                number = int(latest.get(name, f"{name} 1").rpartition(" ")[2]) + 1
                latest[name] = f"{name} {number}"
                name = unused(latest[name], ids, ".")
            ids.add(name)
            files = {column: {"file": self._reader.from_output(path)} for column, path in row.files.items()}
            cells = {self.id_column: name} | row.values | files
            if row.case.metadata:
                cells[self.metadata_column] = {key: each.plain() for key, each in row.case.metadata.items()}
            if row.case.recorded:
                cells[self.output_column] = row.case.recorded.plain()
            yield cells

    def _combinations(self, case: Case) -> Iterator[dict[str, Node]]:
        choices = [self._choices(case, node) for node in case.variables.values()]
        if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
            message = f"these lists make more than {_MOST_COMBINATIONS:,} tests"
            raise RefusalError(case.node, message, "shorten them, or set `disableVarExpansion`")
        for combination in product(*choices):
            yield dict(zip(case.variables, combination, strict=True))

    def _choices(self, case: Case, node: Node) -> list[Node]:
        if case.has_option("disableVarExpansion"):
            return [node]
        if is_file(node):
            return [node.derive(f"{FILE}{path}") for path in self._reader.paths(node, node.value)]
        expands = isinstance(node.value, list) and node.value and isinstance(node.items[0].value, str)
        return node.items if expands else [node]

    def _row(self, case: Case, variables: dict[str, Node]) -> Row:
        row = Row(case, {name: node.plain() for name, node in variables.items()}, {})
        for name, node in variables.items():
            with self._reader.collecting():
                if is_file(node):
                    self._read_file(row, name, node)
                elif isinstance(node.value, str):
                    row.values[name] = node.value.removesuffix("\n")
                    if _API_KEY.search(name) and is_secret(name, node.value):
                        fix = "remove it, and have the provider read it from `env`"
                        raise RefusalError(node, f"the variable `{name}` holds a key", fix)
                    if node.value.startswith("package:"):
                        raise RefusalError(node, "this variable comes from code", "write its value here")
                elif any(is_file(each) for _, each in node.walk()):
                    raise RefusalError(node, "a file inside a variable is not converted", "give it its own")
        for _ in range(_MOST_NESTED):
            for name, value in row.values.items():
                if isinstance(value, str) and has_tags(value) and variables_in(value) <= {*row.values, "env"}:
                    row.values[name] = rendered(variables[name], value, row.values)
                    row.files.pop(name, None)
        return row

    def _read_file(self, row: Row, name: str, node: Node) -> None:
        path = self._reader.path(node.value)
        if _UNREAD.search(path.name):
            message = f"a variable from `{path.name}` is not converted: promptfoo runs or decodes that file"
            raise RefusalError(node, message, "save the value in a text file, and name that")
        if path.suffix in (".yaml", ".yml"):
            data = self._reader.followed(node).plain()
            row.values[name] = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
            return
        # `validate` names a file that is not there yet.
        if os.path.isfile(path) and not is_media(path):
            row.values[name] = self._reader.source(node, path).text.strip()
            if may_hold_credentials(path, self._reader.output):
                return
        row.files[name] = path

    def _inline_mixed_columns(self) -> None:
        """A column of files is trimmed as a whole, which must not change the values beside them."""
        for name in {name for row in self.all for name in row.files}:
            beside = [row.values[name] for row in self.all if name in row.values and name not in row.files]
            if any(not isinstance(each, str) or each != each.strip() for each in beside):
                for row in self.all:
                    if name in row.files and not row.values[name].startswith(FILE):
                        del row.files[name]


def _shape(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, _shape(each)) for key, each in value.items())
    return (list, frozenset(map(_shape, value))) if isinstance(value, list) else type(value)
