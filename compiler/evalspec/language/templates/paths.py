"""Templates made of text and `{{ dotted.paths }}` alone."""

import re
from collections.abc import Callable
from typing import Any

from evalspec.language.expr import TEXT, Scope, Type
from evalspec.language.expr.lookup import Lookup
from evalspec.language.expr.nodes import Node
from evalspec.language.expr.parser import PLAIN_PATH, path_node
from evalspec.language.expr.values import as_text
from evalspec.language.templates.faults import check_output_size, missing
from evalspec.language.templates.patterns import literal

Render = Callable[[Scope], Any]
Pieces = list[tuple[str, str, int]]
"""Each is some text, the path after it and that path's offset. The last has no path."""

PLACEHOLDER = re.compile(rf"\{{\{{\s*({PLAIN_PATH})\s*\}}\}}")


def split_plain(source: str) -> Pieces | None:
    """None if the template needs Jinja."""
    pieces, position = [], 0
    for match in PLACEHOLDER.finditer(source):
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


def compile_plain(pieces: Pieces, url: bool, pattern: bool) -> Render:
    if _is_lone(pieces) and not url:
        return _reader(pieces[0][1])
    from evalspec.language.templates.urls import TRUSTED, finish_url, untrusted

    escape = untrusted if url else literal if pattern else as_text
    tail = pieces[-1][0]
    parts, written = [], ""
    for text, path, _ in pieces[:-1]:
        root, written = path.partition(".")[0], written + text
        # `setup` may start a server for the row. Past the host, its values may be the row's own.
        names_host = url and root == "state" and not re.search("[/?#]", written.replace("://", "", 1))
        parts.append((text, _reader(path), as_text if root in TRUSTED or names_host else escape))

    def render(scope: Scope) -> str:
        rendered = ""
        for text, read, write in parts:
            rendered += text + write(read(scope))
            check_output_size(len(rendered))
        return rendered + tail

    return (lambda scope: finish_url(render(scope))) if url else render


def _reader(path: str) -> Render:
    steps = path.split(".")

    def read(scope: Scope) -> Any:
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
        while type(value) is dict and value.get(steps[depth]) is not None:
            value, depth = value[steps[depth]], depth + 1
        raise missing(steps if steps[0] == "env" else steps[: depth + 1], steps[:1])

    return read
