"""Templates made of text and `{{ dotted.paths }}` alone."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evalspec.expr import TEXT, Checked, Problem, Record, Type
from evalspec.expr.lookup import Lookup
from evalspec.expr.nodes import Node
from evalspec.expr.parser import PLAIN_PATH, path_node
from evalspec.expr.suggest import did_you_mean
from evalspec.expr.types import comparable
from evalspec.expr.values import as_text
from evalspec.templates.faults import check_output_size, missing

Render = Callable[[dict[str, Any]], Any]
Pieces = list[tuple[str, str, int]]
"""Each is some text, the path after it and that path's offset. The last has no path."""

_PLACEHOLDER = re.compile(rf"\{{\{{\s*({PLAIN_PATH})\s*\}}\}}")
# Not LaTeX's `\boxed{answer}`, nor GraphQL's `{ id }`.
_FOREIGN = re.compile(rf"\$?\{{\s*({PLAIN_PATH})\s*\}}\}}?|(?<![\w\\}}])\$?\{{([A-Za-z_]\w*)\}}")


class TemplateLookup(Lookup):
    def root(self, node: Node, field: str | None, others: Iterable[str] = ()) -> Type:
        if node.value == "env" and field is None and "env" in self.names:
            # Secrets are masked by name, so every name must be known before the run.
            return self.report(
                "type", "`env` is read one named variable at a time", node, "Write `env.NAME`."
            )
        return super().root(node, field, others)

    def finish(self, type_: Type, expect: Type | None) -> Checked:
        as_good_as_text = expect == TEXT and type_.kind in ("number", "boolean")
        if expect and not (self.problems or comparable(type_, expect) or as_good_as_text):
            fix = "Only a lone `{{ … }}` keeps its type. Declare a CSV column's type in `dataset.columns`."
            whole = Node("literal", None, (), 0, len(self.source))
            self.report(
                "type",
                f"this gives {type_}, but {expect} is needed here",
                whole,
                fix if type_ == TEXT else None,
            )
        return self.checked(type_)


def bare_path(text: str, names: Mapping[str, Type]) -> Problem | None:
    """`row.message` without its braces. File names such as `output.json` name no field, and pass."""
    path = text.strip()
    if "." not in path or not re.fullmatch(PLAIN_PATH, path):
        return None
    root, field = path.split(".")[:2]
    type_ = names.get(root)
    if root == "env":
        meant = type_ is not None and field.isupper()
    elif isinstance(type_, Record) and not type_.open:
        meant = did_you_mean(field, type_.fields) is not None
    else:
        meant = type_ is not None
    if not meant:
        return None
    fix = f'Write "{{{{ {path} }}}}". For the text itself, write "{{{{ \'{path}\' }}}}".'
    return Problem("bare-path", f"`{path}` is taken as plain text here", 0, len(text), fix)


def foreign_placeholder(source: str, names: Mapping[str, Type]) -> Problem | None:
    """`{row.x}`, `${row.x}` or, in text with no placeholder of ours, `{x}` for a column."""
    row, blanked = names.get("row"), _PLACEHOLDER.sub(lambda ours: " " * len(ours[0]), source)
    columns = row.fields if isinstance(row, Record) and blanked == source else ()
    for found in _FOREIGN.finditer(blanked):
        name = found[1] or found[2]
        path = f"row.{name}" if name in columns else name
        if "." in path and path.partition(".")[0] in names:
            fix = f"Write `{{{{ {path} }}}}`. For the text itself, use {{% raw %}}…{{% endraw %}}."
            return Problem("bare-path", f"`{found[0]}` is taken as plain text here", *found.span(), fix)
    return None


def split_plain(source: str) -> Pieces | None:
    """None if the template needs Jinja."""
    pieces, position = [], 0
    for match in _PLACEHOLDER.finditer(source):
        pieces.append((source[position : match.start()], match[1], match.start(1)))
        position = match.end()
    pieces.append((source[position:], "", 0))
    needs_jinja = any(re.search(r"\{[{%#]", text + "{" * bool(path)) for text, path, _ in pieces)
    return None if needs_jinja else pieces


def _is_lone(pieces: Pieces) -> bool:
    return len(pieces) == 2 and not pieces[0][0] and not pieces[1][0]


def check_plain(pieces: Pieces, lookup: Lookup) -> Type:
    def type_of(node: Node, field: str | None = None) -> Type:
        if node.kind == "name":
            return lookup.root(node, field)
        inner, key = node.parts
        return lookup.field(type_of(inner, key.value), inner, key)

    types = [type_of(path_node(path, start)) for _, path, start in pieces[:-1]]
    return types[0] if _is_lone(pieces) else TEXT


def compile_plain(pieces: Pieces, url: bool) -> Render:
    if _is_lone(pieces) and not url:
        return _reader(pieces[0][1])
    from evalspec.templates.urls import TRUSTED, finish_url, untrusted

    tail = pieces[-1][0]
    parts = [
        (text, _reader(path), untrusted if url and path.partition(".")[0] not in TRUSTED else as_text)
        for text, path, _ in pieces[:-1]
    ]

    def render(scope: dict[str, Any]) -> str:
        rendered = ""
        for text, read, write in parts:
            rendered += text + write(read(scope))
            check_output_size(len(rendered))
        return rendered + tail

    return (lambda scope: finish_url(render(scope))) if url else render


def _reader(path: str) -> Render:
    steps = path.split(".")

    def read(scope: dict[str, Any]) -> Any:
        value: Any = scope
        try:
            for step in steps:
                value = value[step]
        except (KeyError, TypeError):
            pass
        else:
            if value is not None or steps[0] == "params":
                return value
        value, depth = scope, 0
        while type(value) is dict and (value := value.get(steps[depth])) is not None:
            depth += 1
        raise missing(steps if steps[0] == "env" else steps[: depth + 1], steps[:1])

    return read
