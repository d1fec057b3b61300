"""The JavaScript and Python files of the new suite: the config's inline code, and calls of its files."""

import builtins
import json
import keyword
import os
import re
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

from evalspec.compiler.source.javascript_files import source_of
from evalspec.compiler.source.nodes import Node, display_path
from evalspec.importers.names import slug, unused
from evalspec.importers.promptfoo.reader import Reader, RefusalError
from evalspec.importers.promptfoo.rows import Rows

Language = Literal["javascript", "python"]
Role = Literal["checks", "target", "prompts"]

_CODE_FILE = re.compile(r"(?:file://|python:)?(.+\.(py|[cm]?[jt]s))(?::([\w.$]+))?")
_HELPERS: dict[tuple[Language, Role], str] = {
    ("javascript", "checks"): "assertion editDistance fromFile graded isJson isJsonOf text",
    ("javascript", "target"): "echo fromFile http provider",
    ("javascript", "prompts"): "fromFile prompt",
    ("python", "checks"): "assertion contains_json graded is_json",
    ("python", "target"): "echo program provider",
    ("python", "prompts"): "from_node prompt",
}
_RESERVED = {*" ".join(_HELPERS.values()).split(), *keyword.kwlist, *dir(builtins), "json", "default"}


class CodeFile(NamedTuple):
    path: Path
    function: str | None
    language: Language

    @property
    def name(self) -> str:
        return self.function or self.path.stem


@dataclass
class _Module:
    definitions: dict[str, str] = field(default_factory=dict)
    """The name of each definition, by its source with `\\0` for that name."""
    names: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)


class Modules:
    def __init__(self, reader: Reader, rows: Rows) -> None:
        self._reader, self._rows = reader, rows
        self._modules: dict[tuple[Language, Role], _Module] = {}
        self._python_files: dict[str, Path] = {}

    @property
    def python_path(self) -> list[str]:
        return sorted({self._reader.from_output(path.parent) for path in self._python_files.values()})

    def code_file(self, node: Node, reference: str) -> CodeFile | None:
        found = _CODE_FILE.fullmatch(reference)
        if not found:
            return None
        path = self._reader.path(found[1])
        if not os.path.isfile(path):
            self._reader.note(
                node, f"there is no file `{display_path(path)}` yet. The suite needs it to run."
            )
        elif path.suffix.endswith("ts") and re.search(
            r"""from ['"][.@~][^'"]*/[\w-]+['"]""", source_of(path)
        ):
            message = (
                "Node cannot follow this file's imports. Install tsx and set NODE_OPTIONS='--import tsx'."
            )
            self._reader.note(node, message)
        return CodeFile(path, found[3], "python" if found[2] == "py" else "javascript")

    def function(self, node: Node, file: CodeFile, role: Role, python_default: str = "") -> str:
        """An expression for the file's function, in the module of that role."""
        if file.language == "javascript":
            name = f", {json.dumps(file.function)}" if file.function else ""
            place = self._reader.from_output(file.path)
            place = place if place.startswith("../") else f"./{place}"
            return f"fromFile(() => import({json.dumps(place)}){name})"
        stem = file.path.stem
        if self._python_files.setdefault(stem, file.path) != file.path or "." in stem:
            raise RefusalError(node, f"`{file.path.name}` cannot be imported by its name", "rename the file")
        module = self._module("python", role)
        if stem.isidentifier() and stem not in _RESERVED and stem not in module.names:
            module.imports.add(stem)
        else:
            module.imports.add("importlib")
            stem = f"importlib.import_module({json.dumps(stem)})"
        return f"{stem}.{file.function or python_default}"

    def define(self, language: Language, role: Role, about: str, source: str) -> str:
        """Adds `source`, in which `\\0` stands for a name made from `about`. Gives the suite's reference."""
        module = self._module(language, role)
        if source not in module.definitions:
            name = slug(about) or role.removesuffix("s")
            if (
                name[0].isdigit()
                or name in _RESERVED
                or (language == "python" and name in self._python_files)
            ):
                name = f"{role.removesuffix('s')}_{name}"
            module.definitions[source] = name = unused(name, module.names)
            module.names.add(name)
        return f"{_file_name(language, role)}:{module.definitions[source]}"

    def texts(self) -> dict[str, str]:
        texts = {}
        for (language, role), module in self._modules.items():
            suffix = "py" if language == "python" else "cjs"
            adapter = f"promptfoo_{role}"
            body = [source.replace("\0", name, 1) for source, name in module.definitions.items()]
            code = "\n".join(body)
            helpers = ", ".join(
                each
                for each in _HELPERS[language, role].split()
                if re.search(rf"(?<![\w.]){each}\(|provider\(\s*{each}\b", code)
            )
            if language == "python":
                imports = sorted(module.imports | set(re.findall(r"\b(json|math)\.", code)))
                head = "".join(f"import {each}\n" for each in imports) + f"from {adapter} import {helpers}"
            else:
                head = f'const {{ {helpers} }} = require("./{adapter}.cjs");'
            gap = "\n\n\n" if language == "python" else "\n\n"
            texts[_file_name(language, role)] = gap.join([head, *body]) + "\n"
            texts[f"{adapter}.{suffix}"] = self._adapter(role, suffix)
        return texts

    def _adapter(self, role: Role, suffix: str) -> str:
        """Scorers and targets get a file each, since a scorer that shares one cannot reuse outputs."""
        folder = files(__package__) / "adapters"
        text = (folder / f"{role}.{suffix}.txt").read_text(encoding="utf-8")
        shared = (folder / f"shared.{suffix}.txt").read_text(encoding="utf-8")
        shared = shared.replace("<own columns>", json.dumps(self._rows.own_columns))
        shared = shared.replace("<file columns>", json.dumps(sorted(self._rows.file_columns)))
        return text.replace("<shared>\n", shared)

    def _module(self, language: Language, role: Role) -> _Module:
        return self._modules.setdefault((language, role), _Module())


def _file_name(language: Language, role: Role) -> str:
    """A Python module's name must differ from those of the user's own."""
    return f"suite_{role}.py" if language == "python" else f"{role}.cjs"
