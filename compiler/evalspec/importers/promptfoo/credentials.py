"""Keeps the keys that a config spells out from reaching the suite: each becomes an `env` reference."""

import re
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.names import slug, unused
from evalspec.importers.promptfoo.reader import Reader
from evalspec.plan.credentials import is_credential

# Local servers take any key, and a word such as `llama.cpp` may well be in a test too.
_SHORTEST_SOUGHT = 16
_IN_URL = re.compile(r"(?<=://)[^/@{]+(?=@)|[?&]([\w-]+)=([^&#{]+)")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +(?=\S+$)")
_KEY_SHAPE = re.compile(r"\b(?:sk|pk|gsk|xai|ghp|hf)[-_][\w-]{16,}")


def is_secret(name: str, value: Any) -> bool:
    if not isinstance(value, str) or not value or "{{" in value:
        return False
    return is_credential(name, value) or bool(
        _KEY_SHAPE.fullmatch(value) or re.fullmatch(r"Bearer \S{8,}", value)
    )


class Credentials:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._names: dict[str, str] = {}
        self._places: dict[str, Node] = {}

    def reference(self, node: Node, secret: str, name: str) -> str:
        self.withhold(node, secret)
        if secret not in self._names:
            self._names[secret] = unused(slug(name).upper() or "API_KEY", self._names.values())
            self._reader.note(node, f"the key here was not copied. Set {self._names[secret]} to it.")
        return f"{{{{ env.{self._names[secret]} }}}}"

    def refuse_copies(self, files: dict[str, str]) -> None:
        """A key may also stand in a prompt, a variable or inline code."""
        for secret, node in self._places.items():
            if len(secret) >= _SHORTEST_SOUGHT and any(secret in text for text in files.values()):
                message = "this key is also written in a test, a prompt or code, which would copy it"
                self._reader.refuse(node, message, "remove it there")

    def withhold(self, node: Node, secret: str) -> None:
        self._places.setdefault(secret, node)

    def hidden(self, node: Node, name: str, text: str) -> str:
        """The value of the option or header `name`."""
        if is_secret(name, text):
            scheme = _SCHEME.match(text)
            start = scheme[0] if scheme else ""
            return start + self.reference(node, text.removeprefix(start), "API_TOKEN" if scheme else name)
        if "://" in text:
            text = _IN_URL.sub(lambda found: self._in_url(node, found), text)
        return _KEY_SHAPE.sub(lambda found: self.reference(node, found[0], "API_KEY"), text)

    def _in_url(self, node: Node, found: re.Match[str]) -> str:
        name, value = found.groups()
        if name is None:
            return self.reference(node, found[0], "URL_CREDENTIALS")
        if not (name in ("key", "code", "sig") or is_secret(name, value)):
            return found[0]
        return found[0].removesuffix(value) + self.reference(node, value, f"URL_{name}")
