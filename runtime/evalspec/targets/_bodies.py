"""Renders the body of an HTTP request so that no row value can change its structure."""

import re
from collections.abc import Callable
from html import escape
from typing import Any
from urllib.parse import quote_plus, urlencode

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Options, Scope
from evalspec.language.templates import as_text, compile_template
from evalspec.services.http.reply import is_json, media_type

_FORM = "application/x-www-form-urlencoded"
_PLACEHOLDER = re.compile(r"""(\{\{(?!\{)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?\}\})""", re.S)
_ALREADY_JSON = re.compile(r"\|\s*tojson\s*(\([^()]*\))?\s*-?\}\}$")
_LOOKS_LIKE_JSON = re.compile(r'[\s\[]*\{\s*"')
_ESCAPED_CHARACTER = re.compile(r"\\.", re.S)

Render = Callable[[Scope], str]


class Body:
    def __init__(self, options: Options) -> None:
        source = options.source["body"]
        self._value = options.template("body")
        self._looks_like_json = isinstance(source, str) and bool(_LOOKS_LIKE_JSON.match(source))
        is_text_template = isinstance(source, str) and options.varies("body")
        self._text = source if is_text_template and not _is_one_placeholder(source) else None
        self._by_type: dict[str, Render] = {}

    def render(self, scope: Scope, content_type: str | None) -> tuple[str, str]:
        """The body and its content type."""
        value: Any = self._value(scope) if self._text is None else ""
        if content_type is None:
            is_text = isinstance(value, str) and not self._looks_like_json
            content_type = "text/plain; charset=utf-8" if is_text else "application/json"
        if self._text is not None:
            if content_type not in self._by_type:
                self._by_type[content_type] = _compile_text(self._text, content_type)
            value = self._by_type[content_type](scope)
        if isinstance(value, dict) and media_type(content_type) == _FORM:
            return urlencode({name: as_text(each) for name, each in value.items()}), content_type
        if not isinstance(value, str):
            return _json(value), content_type
        if is_json(content_type):
            try:
                msgspec.json.decode(value)
            except (msgspec.DecodeError, RecursionError) as error:
                raise RowError(f"`body` is not JSON ({error}). Write it as a YAML mapping.") from None
        return value, content_type


def _is_one_placeholder(source: str) -> bool:
    return _PLACEHOLDER.split(source.strip())[::2] == ["", ""]


def _compile_text(source: str, content_type: str) -> Render:
    kind = media_type(content_type)
    if not (is_json(kind) or kind == _FORM or kind.endswith("xml")):
        whole = compile_template(source)
        return lambda scope: as_text(whole(scope))
    pieces = _PLACEHOLDER.split(source)
    literals, placeholders = pieces[::2], pieces[1::2]
    if any("{%" in literal or "{#" in literal for literal in literals):
        raise FatalError(
            f"`body` is {kind} text with a template block or comment, so its values cannot be escaped. "
            "Write it as a YAML mapping, or use only `{{ … }}`."
        )
    parts = []
    quotes = 0
    for before, placeholder in zip(literals, placeholders, strict=False):
        quotes += _ESCAPED_CHARACTER.sub("", before).count('"')
        parts.append((before, compile_template(placeholder), _writer(kind, placeholder, quotes % 2 == 1)))
    return lambda scope: (
        "".join(before + write(value(scope)) for before, value, write in parts) + literals[-1]
    )


def _writer(kind: str, placeholder: str, in_quotes: bool) -> Callable[[Any], str]:
    if not is_json(kind):
        quote = quote_plus if kind == _FORM else escape
        return lambda value: quote(as_text(value))
    if in_quotes:
        return lambda value: _json(as_text(value))[1:-1]
    return as_text if _ALREADY_JSON.search(placeholder) else _json


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
