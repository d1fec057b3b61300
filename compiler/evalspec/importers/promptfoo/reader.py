"""Reads a config's files with their positions, and collects what is refused and what the user should know."""

import glob
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalspec.compiler.diagnostics import Diagnostic
from evalspec.compiler.source.nodes import Node, Source, display_path
from evalspec.compiler.source.offsets import span
from evalspec.datasets import DatasetError
from evalspec.datasets.private_files import may_hold_credentials
from evalspec.datasets.text import read_text
from evalspec.datasets.yaml import nodes as yaml_nodes
from evalspec.datasets.yaml.composer import compose

FILE = "file://"
DATA_SUFFIXES = (".yaml", ".yml", ".json")
LABELS = ("id", "name", "title", "tags", "category", "comment", "notes", "reason", "message")
"""Keys that people add to tests and assertions, and that promptfoo ignores."""
_MAX_FILE_BYTES = 20_000_000
_MOST_REFERENCES = 20


class RefusalError(Exception):
    """`part` is a range of the node's text."""

    def __init__(self, node: Node, message: str, fix: str, part: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        start = span(node, *part)[0] if part else node.start
        position = node.source.position(start)
        # The line itself is not quoted, since it may hold a key.
        self.diagnostic = Diagnostic(**position._asdict(), code="import", message=message, fix=fix)


class Reader:
    def __init__(self, config: Path, output: Path) -> None:
        self.folder = config.parent
        self.output = output
        self.refusals: dict[Diagnostic, None] = {}
        self.notes: dict[str, str] = {}
        """Each note, with the first place that it is about."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """A refusal ends only this block, so that one import reports them all."""
        try:
            yield
        except RefusalError as error:
            self.refusals[error.diagnostic] = None

    def refuse(self, node: Node, message: str, fix: str) -> None:
        self.refusals[RefusalError(node, message, fix).diagnostic] = None

    def note(self, node: Node, message: str) -> None:
        file, line, _ = node.source.position(node.start)
        self.notes.setdefault(message, f"{file}:{line}")

    def entries(self, node: Node | None, what: str, known: Collection[str] | None = None) -> dict[str, Node]:
        """The keys of a mapping that have a value. Any outside `known` is refused."""
        if node is None or node.value is None:
            return {}
        if not isinstance(node.value, dict):
            raise RefusalError(node, f"{what} must be a mapping", "write it as keys and values")
        entries = {key: each for key, each in node.entries.items() if each.value not in (None, [], {})}
        for key, each in entries.items():
            if known is not None and key not in known:
                fix = "remove it from the config, and see docs/promptfoo.md for what takes its place"
                self.refuse(each.label, f"`{key}` in {what} is not converted", fix)
        return entries

    def path(self, reference: str) -> Path:
        return Path(os.path.normpath(self.folder / reference.removeprefix(FILE)))

    def paths(self, node: Node, reference: str) -> list[Path]:
        """The one file that is named, there or not, or the files that a glob matches."""
        path = self.path(reference)
        if os.path.exists(path) or not re.search(r"[*?\[{]", reference):
            return [path]
        found = glob.glob(reference.removeprefix(FILE), root_dir=self.folder, recursive=True)
        if not found:
            raise RefusalError(node, f"no file matches `{reference}`", "name files by path, or with `*`")
        return [self.path(each) for each in sorted(found)]

    def from_output(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.output)).as_posix()

    def source(self, node: Node, path: Path) -> Source:
        shown = display_path(path)
        if not os.path.isfile(path):
            raise RefusalError(node, f"there is no file `{shown}`", "paths are relative to the config")
        if may_hold_credentials(path, self.folder):
            raise RefusalError(node, f"`{shown}` may hold credentials", "copy what you need to another file")
        try:
            return Source(path, read_text(path, limit=_MAX_FILE_BYTES))
        except DatasetError as error:
            raise RefusalError(node, f"`{shown}`: {error.message}", error.fix or "mend the file") from None

    def document(self, node: Node, path: Path) -> Node:
        """A YAML or JSON file, with each `$ref` to a part of it replaced."""
        root = parse(self.source(node, path))
        _replace_references(root, root, 0)
        return root

    def followed(self, node: Node) -> Node:
        """What a YAML or JSON file holds, where `node` names one."""
        if is_file(node) and node.value.endswith(DATA_SUFFIXES):
            return self.document(node, self.path(node.value))
        return node

    def loaded(self, node: Node, depth: int = 0) -> Node:
        """With every `file://` below it replaced by the file's data or text."""
        if depth > _MOST_REFERENCES:
            raise RefusalError(node, "these files name each other without end", "remove the cycle")
        if is_file(node):
            if node.value.endswith(DATA_SUFFIXES):
                return self.loaded(self.followed(node), depth + 1)
            if re.search(r"\.(py|[cm]?[jt]s)(:\w+)?$", node.value):
                raise RefusalError(node, "this value comes from code", "put the value itself in the config")
            return node.derive(self.source(node, self.path(node.value)).text)
        copy = Node(node.value, node.source, node.start, node.end, node.style, node.written, node.key)
        if isinstance(node.value, dict):
            copy.value = {key: self.loaded(each, depth) for key, each in node.entries.items()}
        elif isinstance(node.value, list):
            copy.value = [self.loaded(each, depth) for each in node.items]
        return copy


def is_file(node: Node) -> bool:
    return isinstance(node.value, str) and node.value.startswith(FILE)


def text_of(node: Node, what: str) -> str:
    if not isinstance(node.value, str):
        raise RefusalError(node, f"{what} must be text", "write it as text")
    return node.value


def number_of(node: Node, what: str) -> float:
    if type(node.value) not in (int, float):
        raise RefusalError(node, f"{what} must be a number", "write it as a number")
    number: float = node.value
    return number


def parse(source: Source, start: int = 0, end: int | None = None) -> Node:
    problems: list[yaml_nodes.YamlError] = []
    try:
        document = compose(source.text[start:end], problems)
    except yaml_nodes.YamlError as error:
        problems.append(error)
    # A value that YAML cuts short is cut for promptfoo too.
    for problem in (each for each in problems if each.code != "quoting"):
        place = Node(None, source, start + source.offset(problem.line or 1, problem.column or 1))
        raise RefusalError(place, problem.message, problem.fix or "mend the file")
    return _node(document, source, start) if document else Node(None, source, start)


def _node(node: yaml_nodes.Node, source: Source, shift: int, key: Node | None = None) -> Node:
    converted = Node(None, source, node.start + shift, node.end + shift, key=key)
    if isinstance(node, yaml_nodes.Scalar):
        converted.value, converted.style, converted.written = _scalar(node), node.style, node.text
    elif isinstance(node, yaml_nodes.Sequence):
        converted.value = [_node(each, source, shift) for each in node.items]
    elif isinstance(node, yaml_nodes.Mapping):
        converted.value = {
            name: _node(each, source, shift, _node(node.keys[name], source, shift))
            for name, each in node.values.items()
        }
    return converted


def _scalar(node: yaml_nodes.Scalar) -> Any:
    """As JavaScript has it: `007` is 7, and `1.0` prints as 1."""
    if not node.style and re.fullmatch(r"[-+]?[0-9]{1,15}", node.text):
        return int(node.text)
    if isinstance(node.value, float) and node.value.is_integer() and abs(node.value) < 1e15:
        return int(node.value)
    return node.value


def _replace_references(node: Node, root: Node, depth: int) -> None:
    """JSON schemas keep theirs, which point into the schema and not into the file."""
    pointer = node.get("$ref")
    if isinstance(pointer, str) and not re.match(r"#(/\$defs/|/definitions/|/properties/|$)", pointer):
        found: Node | None = root if pointer.startswith("#/") else None
        for step in pointer.split("/")[1:]:
            children = {str(at): each for at, each in enumerate(found.items)} | found.entries if found else {}
            found = children.get(step.replace("~1", "/").replace("~0", "~"))
        if found is None or depth > _MOST_REFERENCES or any(each is node for _, each in found.walk()):
            fix = "point it at another part of this file, as in `#/assertionTemplates/name`"
            raise RefusalError(node, f"`$ref: {pointer}` cannot be followed", fix)
        own = {key: each for key, each in node.entries.items() if key != "$ref"}
        copy = found.copy()
        node.value = copy.entries | own if own else copy.value
        _replace_references(node, root, depth + 1)
    elif isinstance(node.value, dict | list):
        for each in node.entries.values() or (node.value if isinstance(node.value, list) else ()):
            _replace_references(each, root, depth)
