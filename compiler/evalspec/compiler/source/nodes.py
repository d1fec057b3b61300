"""The suite as a tree whose every value knows where it was written."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from evalspec.compiler.diagnostics import Position
from evalspec.language.expr import Checked
from evalspec.plan import OptionPath
from evalspec.schemas import Schema

WHOLE_FILE = "file"


class Source:
    def __init__(self, path: Path, text: str = "") -> None:
        self.path = path
        self.text = text
        self.muted: set[int] = set()
        """Lines whose value could not be read. They have their diagnostic."""

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(display_path(self.path), line, offset - self._line_starts[line - 1] + 1)

    def offset(self, line: int, column: int = 1) -> int:
        start = self._line_starts[min(line, len(self._line_starts)) - 1]
        return min(start + column - 1, len(self.text))

    def line(self, number: int) -> str:
        start = self.offset(number)
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]


class Node(Struct, eq=False):
    value: Any
    """A JSON scalar, a list of nodes or a dict of nodes."""
    source: Source
    start: int = 0
    end: int = 0
    style: str = ""
    """A scalar's quote or block mark, `WHOLE_FILE`, or `[` and `{` for a collection in brackets."""
    written: str = ""
    """A scalar before it was given a type: `1.10` where the value is 1.1."""
    key: Node | None = None
    schema: Schema = {}
    """What the value must fit, with the `x-` keywords that it inherits."""
    family: str = ""
    """On the block of a dataset, target or scorer: the folder of its kind's schema."""
    is_default: bool = False
    faulty: set[str] | None = None
    """The keys that were dropped for their mistakes, so that none is then called missing."""
    checked: Checked | None = None
    """Set on an expression, and on a template that is left for the run."""

    @property
    def entries(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list[Node]:
        """The members of a list. Any other value stands for a list of itself."""
        return self.value if isinstance(self.value, list) else [self]

    @property
    def label(self) -> Node:
        """Where to point for the value as a whole."""
        return self.key or self

    @property
    def raw(self) -> str:
        return self.source.text[self.start : self.end]

    def __getitem__(self, key: str) -> Node:
        return self.entries[key]

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def get(self, key: str, default: Any = None) -> Any:
        return self[key].plain() if key in self else default

    def section(self, key: str) -> dict[str, Node]:
        return self[key].entries if key in self else {}

    def given(self, key: str) -> bool:
        return (key in self and not self[key].is_default) or key in (self.faulty or ())

    def drop(self, key: str) -> None:
        self.entries.pop(key, None)
        self.faulty = {key, *(self.faulty or ())}

    def drop_final_line_break(self) -> None:
        """Every block and file ends in one, which would change what is looked for or sent."""
        if self.style in ("|", ">", WHOLE_FILE):
            self.value = self.written = self.written.rstrip("\n")

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: each.plain() for key, each in self.value.items()}
        if isinstance(self.value, list):
            return [each.plain() for each in self.value]
        return self.value

    def copy(self) -> Node:
        value = self.value
        if isinstance(value, dict):
            value = {key: each.copy() for key, each in value.items()}
        elif isinstance(value, list):
            value = [each.copy() for each in value]
        return replace(self, value=value)

    def assign(self, value: Any) -> None:
        """Takes a plain value, all of which is then placed here."""
        if isinstance(value, dict):
            value = {key: self.derive(each) for key, each in value.items()}
        elif isinstance(value, list):
            value = [self.derive(each) for each in value]
        self.value = value

    def derive(self, value: Any, *, is_default: bool = False) -> Node:
        node = Node(None, self.source, self.start, self.end, is_default=is_default or self.is_default)
        node.assign(value)
        return node

    def walk(self, *, into_data: bool = True) -> Iterator[tuple[OptionPath, Node]]:
        """In the order of the file. Data, such as inline rows, can be large and holds no template."""
        pending: list[tuple[OptionPath, Node]] = [((), self)]
        while pending:
            path, node = visited = pending.pop()
            yield visited
            value = node.value if into_data or not node.schema.get("x-data") else None
            if type(value) is dict:
                pending += [((*path, key), value[key]) for key in reversed(value)]
            elif type(value) is list:
                pending += [((*path, index), value[index]) for index in reversed(range(len(value)))]


def file_node(source: Source, key: Node | None = None) -> Node:
    """The whole text of a file, as one scalar."""
    return Node(source.text, source, 0, len(source.text), WHOLE_FILE, source.text, key)


def display_path(path: Path) -> str:
    """Relative to the working directory, for what lies below it."""
    here = Path(os.getcwd())
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
