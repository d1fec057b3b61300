"""Which columns a suite reads, named or not, and which others look like them."""

from collections.abc import Iterator

from evalspec.compiler.build.steps import default_columns
from evalspec.compiler.checks.languages import expressions, fields_read, reads
from evalspec.compiler.source.nodes import Node
from evalspec.datasets.misspellings import Suspect, column_suspects, is_misspelling
from evalspec.datasets.names import fold
from evalspec.datasets.sources import UnnamedReads
from evalspec.language.expr import Record, Type
from evalspec.language.expr.row_uses import row_paths


class ColumnsRead:
    def __init__(self, root: Node) -> None:
        self._root = root
        self.named = set(fields_read(root, "row"))
        steps = [root["target"]] if "target" in root else []
        defaults = [
            each
            for step in (*steps, *root.section("scorers").values())
            for each in default_columns(step).values()
        ]
        self._alternatives = [each for each in defaults if each is not True]
        self.unnamed = UnnamedReads(
            columns=frozenset(name for names in self._alternatives for name in names),
            whole_row=True in defaults or ("row",) in reads(root),
        )

    def suspects(self, columns: dict[str, Type], declared: set[str]) -> list[Suspect]:
        unread = [name for name in columns if name not in self.named | self.unnamed.columns | declared]
        found = column_suspects(unread, sorted(self.named & columns.keys()))
        # Default columns have common names, such as `message`, so only case and spacing may differ.
        for names in self._alternatives:
            if columns.keys().isdisjoint(names):
                found += [
                    Suspect((), name, meant)
                    for meant in names
                    for name in unread
                    if fold(name) == fold(meant)
                ]
        found += [each for each in self._nested_suspects(Record(columns)) if each.parent[0] not in declared]
        return list(dict.fromkeys(found))

    def reads_field(self, column: str, field: str) -> bool:
        return any(
            f"{column}.{field}" in node.value for _, node in self._root.walk(into_data=False) if node.checked
        )

    def _nested_suspects(self, row: Type) -> Iterator[Suspect]:
        paths = {path for node in expressions(self._root) for path in row_paths(node.value)}
        for *parent, meant in sorted(path for path in paths if len(path) > 1):
            holder: Type | None = row
            for name in parent:
                holder = holder.fields.get(name) if isinstance(holder, Record) else None
            for name in holder.fields if isinstance(holder, Record) and meant in holder.fields else ():
                if (*parent, name) not in paths and is_misspelling(name, meant):
                    yield Suspect(tuple(parent), name, meant)
