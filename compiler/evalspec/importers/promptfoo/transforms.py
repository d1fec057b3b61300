"""Code that changes an output before it is checked."""

import re
from dataclasses import dataclass, field

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.inline_code import javascript_function
from evalspec.importers.promptfoo.modules import Language, Modules, Role
from evalspec.importers.promptfoo.reader import FILE, RefusalError, text_of

TRIM = "output.trim()"
PARSE = "(() => { try { return JSON.parse(output); } catch { return output; } })()"
"""What promptfoo does itself to a reply that was asked for by a JSON schema."""


@dataclass(frozen=True)
class Transform:
    code: str
    node: Node = field(compare=False)

    @property
    def language(self) -> Language:
        return "python" if re.fullmatch(r"file://.*\.py(:\w+)?", self.code) else "javascript"

    @property
    def field_path(self) -> str | None:
        """Such as `.reply`, if all that it does is pick a field."""
        found = re.fullmatch(r"(?:output|JSON\.parse\(output\))((?:\.[A-Za-z_]\w*|\[\d+\])+)", self.code)
        return found[1] if found and not found[1].endswith(".length") else None

    def source(self, modules: Modules, role: Role) -> str:
        if not self.code.startswith(FILE):
            return javascript_function(self.node, self.code)
        file = modules.code_file(self.node, self.code)
        if file is None:
            raise RefusalError(self.node, "a transform must be JavaScript or Python", "name such a file")
        return modules.function(self.node, file, role, "get_transform")


Chain = tuple[Transform, ...]


def chain_of(*nodes: Node | None) -> Chain:
    codes = [(text_of(node, "a transform").strip(), node) for node in nodes if node is not None]
    return tuple(Transform(code.rstrip(";"), node) for code, node in codes if code != "output")
