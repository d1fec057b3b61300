from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake
from evalspec.compiler.source.nodes import Node

_HOLD_DATA = ("const", "enum", "default", "example", "examples")
_HOLD_NAMES = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        if "schema" not in self.block:
            return
        from evalspec.language.json_formats import FORMATS

        for node in _formats(self.block["schema"]):
            if node.value not in FORMATS:
                fix = f"remove it, write a `pattern`, or use one of {', '.join(FORMATS)}"
                yield Mistake(node, "json-schema", f"the format `{node.value}` cannot be checked", fix)


def _formats(schema: Node) -> Iterator[Node]:
    for item in schema.value if isinstance(schema.value, list) else ():
        yield from _formats(item)
    for key, child in schema.entries.items():
        if key == "format" and isinstance(child.value, str):
            yield child
        elif key not in _HOLD_DATA and not key.startswith("x-"):
            for part in child.entries.values() if key in _HOLD_NAMES else [child]:
                yield from _formats(part)
