"""What the parts of one import share."""

from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.credentials import Credentials, is_secret
from evalspec.importers.promptfoo.modules import Modules
from evalspec.importers.promptfoo.reader import Reader, RefusalError
from evalspec.importers.promptfoo.rows import Rows


class Conversion:
    def __init__(self, reader: Reader, rows: Rows, env: dict[str, Node]) -> None:
        self.reader = reader
        self.rows = rows
        self.env = env
        """The config's own `env` block."""
        self.credentials = Credentials(reader)
        for name, node in env.items():
            if is_secret(name, node.value):
                self.credentials.withhold(node, node.value)
        self.modules = Modules(reader, rows)
        self.files: dict[str, str] = {}

    def templates(self, node: Node, name: str = "", *, sees_env: bool = False, **options: Any) -> Any:
        """The node's value, with each text converted as a template and each key replaced."""
        if isinstance(node.value, dict):
            entries = node.entries.items()
            return {key: self.templates(each, key, sees_env=sees_env, **options) for key, each in entries}
        if isinstance(node.value, list):
            return [self.templates(each, name, sees_env=sees_env, **options) for each in node.items]
        if not isinstance(node.value, str):
            return node.value
        if not sees_env:
            refuse_secret(node, name)
        text = self.rows.template(node, node.value, sees_env=sees_env, **options)
        return self.credentials.hidden(node, name, text) if sees_env else text


def refuse_secret(node: Node, name: str) -> None:
    if is_secret(name, node.value):
        fix = "remove it, or send it in a header"
        raise RefusalError(node, f"`{name}` looks like a key, and `env` cannot be read in its place", fix)
