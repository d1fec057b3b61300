"""Prompts as templates, as lists of messages, or as the `setup` that calls a prompt's function."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalspec.compiler.source.javascript_files import source_of
from evalspec.compiler.source.nodes import Node, Source, file_node
from evalspec.importers.names import slug, unused
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.modules import CodeFile
from evalspec.importers.promptfoo.nunjucks import has_tags, literal, rendered
from evalspec.importers.promptfoo.reader import DATA_SUFFIXES, RefusalError, parse, text_of
from evalspec.importers.yaml_text import yaml_text

_LONGEST_INLINE = 200
_FILE_NAME = re.compile(r"file://.*|[^\n{]*\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:[\w.]+)?|\S*/\*\S*")
_DUMPED = re.compile(r"""(?<=[:\[,])(\s*)\{\{\s*([\w.]+)\s*\|\s*dump\s*(?:\|\s*safe\s*)?\}\}""")
_LIKE_CHAT = re.compile(r'\s*(- role:|\[\s*\{\s*["%])')
_RETURNS_CONFIG = re.compile(r"""(?s)\breturn\s*\{\s*["']?prompt\b.{0,2000}?\b(config)["']?\s*:""")


@dataclass
class Prompt:
    node: Node
    name: str
    labels: set[str]
    """What a provider's `prompts` may call it."""
    template: Any
    """Text or a list of messages."""
    function: CodeFile | None = None
    config: Node | None = None
    is_built_chat: bool = False
    """Whether the text is a list of messages only once it is filled in."""
    file: str | None = None

    def option(self, conversion: Conversion) -> Any:
        """The template, or the file that it is written to if it is long."""
        if len(str(self.template)) <= _LONGEST_INLINE:
            return self.template
        if self.file is None:
            is_text = isinstance(self.template, str)
            self.file = f"prompts/{self.name}.{'txt' if is_text else 'yaml'}"
            conversion.files[self.file] = self.template if is_text else yaml_text(self.template)
        return {"file": self.file}


def read_prompts(conversion: Conversion, root: Node) -> list[Prompt]:
    listed = root["prompts"] if root.get("prompts") else root.derive("{{prompt}}")
    by_file = [
        each.label.derive({"id": name, "label": each.plain()}) for name, each in listed.entries.items()
    ]
    prompts: list[Prompt] = []
    for entry in by_file or listed.items:
        with conversion.reader.collecting():
            given = {"raw": entry}
            if isinstance(entry.value, dict):
                given = conversion.reader.entries(
                    entry, "a prompt", ("id", "raw", "label", "display", "config")
                )
            node = given.get("raw") or given.get("id") or entry
            labels = [str(given[key].value) for key in ("label", "display", "id") if key in given]
            label = next((each for each in labels if each != node.value), "")
            for prompt in _prompts(conversion, node):
                name = slug(label, "-") or slug(prompt.name, "-") or f"prompt-{len(prompts) + 1}"
                prompt.name = unused(name, [each.name for each in prompts], "-")
                prompt.labels, prompt.config = {*labels, node.value}, given.get("config")
                prompts.append(prompt)
    return prompts


def _prompts(conversion: Conversion, node: Node) -> Iterator[Prompt]:
    reference = text_of(node, "a prompt")
    if re.match(r"exec:|(portkey|langfuse|helicone)://", reference):
        raise RefusalError(node, "this prompt comes from a program or a service", "save it in a file")
    if not _FILE_NAME.fullmatch(reference):
        yield _from_text(conversion, node, "")
        return
    file = conversion.modules.code_file(node, reference)
    if file:
        _check_function(conversion, node, file)
        yield Prompt(node, file.name, set(), "{{ state.prompt }}", file)
        return
    for path in conversion.reader.paths(node, reference):
        for part in _parts(conversion, node, path):
            yield _from_text(conversion, part, path.stem)


def _parts(conversion: Conversion, node: Node, path: Path) -> list[Node]:
    source = conversion.reader.source(node, path)
    if path.suffix in (".md", ".j2", ".json"):
        return [file_node(source)]
    if path.suffix in DATA_SUFFIXES:
        return [conversion.reader.loaded(parse(source))]
    if path.suffix not in (".txt", ".jsonl"):
        raise RefusalError(node, f"prompts from `{path.name}` are not converted", "put each in a text file")
    separator = r"(?m)^[ \t]*---[ \t]*$" if path.suffix == ".txt" else r"\n"
    parts, start = [], 0
    for text in filter(None, map(str.strip, re.split(separator, source.text))):
        start = source.text.index(text, start)
        parts.append(Node(text, source, start, start + len(text), written=text))
    return parts


def _from_text(conversion: Conversion, node: Node, name: str) -> Prompt:
    prefix, suffix = _affix(conversion, "prefix"), _affix(conversion, "suffix")
    data = node if isinstance(node.value, dict | list) else as_json(conversion, node)
    if data is None:
        text = prefix + str(node.value) + suffix
        template = conversion.rows.template(node, text) if has_tags(text) else literal(text)
        dumped = re.fullmatch(r"\s*\{\{ row\.(\w+) \| tojson \}\}\s*", template)
        if dumped and all(_is_chat(row.get(dumped[1])) for row in conversion.rows.values):
            return Prompt(node, name, set(), f"{{{{ row.{dumped[1]} }}}}")
        return Prompt(node, name, set(), template, is_built_chat=_builds_chat(conversion, node, text))
    if prefix or suffix:
        raise RefusalError(node, "a `prefix` or `suffix` would break this JSON", "put it in a message")
    return Prompt(node, name, set(), conversion.templates(data), is_built_chat=not _is_chat(data.plain()))


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) and "role" in each for each in value)


def as_json(conversion: Conversion, node: Node, always_text: tuple[str, ...] = ()) -> Node | None:
    """The data of a text that is JSON, with templates inside its strings."""

    def quoted(found: re.Match[str]) -> str:
        # `{{ x | dump }}` is how a template puts text into JSON.
        name = found[2]
        is_text = name in always_text or all(isinstance(row.get(name), str) for row in conversion.rows.values)
        return f'{found[1]}"{{{{ {name} }}}}"' if is_text else found[0]

    text = str(node.value)
    if not text.lstrip().startswith(("[", "{")):
        return None
    try:
        data = node.derive(json.loads(_DUMPED.sub(quoted, text)))
    except (ValueError, RecursionError):
        return None
    return conversion.reader.loaded(data) if node.source.path.suffix == ".json" else data


def _builds_chat(conversion: Conversion, node: Node, text: str) -> bool:
    if text.lstrip().startswith(("{{", "{%")) and has_tags(text):
        return any(
            _LIKE_CHAT.match(rendered(node, text, row, conversion.rows.variables))
            for row in conversion.rows.values
        )
    return bool(_LIKE_CHAT.match(text))


def _affix(conversion: Conversion, option: str) -> str:
    nodes = [row.case.options.get(option) for row in conversion.rows.all]
    given = next(filter(None, nodes), None)
    if given and any(each is None or each.value != given.value for each in nodes):
        fix = "make it a variable that the prompt prints"
        raise RefusalError(given.label, f"`{option}` differs from test to test", fix)
    return text_of(given, f"`{option}`") if given else ""


def _check_function(conversion: Conversion, node: Node, file: CodeFile) -> None:
    code = source_of(file.path)
    returned = _RETURNS_CONFIG.search(code)
    if returned:
        message = "this prompt function changes the model's settings, and a target has the same for every row"
        fix = "move `config` to the provider, with a config of its own for the tests that need it"
        raise RefusalError(Node(None, Source(file.path, code), returned.start(1)), message, fix)
    if _affix(conversion, "prefix") or _affix(conversion, "suffix"):
        raise RefusalError(node, "promptfoo ignores `prefix` and `suffix` for a function", "remove them")
    if file.language == "python" and not file.function:
        raise RefusalError(node, "a script as a prompt is not converted", "name a function: `file.py:name`")


def setup_of(conversion: Conversion, node: Node, file: CodeFile, target_type: str) -> str:
    """A JavaScript target's `setup` is JavaScript, and any other's is Python."""
    modules = conversion.modules
    call = f"prompt({modules.function(node, file, 'prompts')})"
    if file.language == "javascript":
        reference = modules.define("javascript", "prompts", file.name, f"exports.\0 = {call};")
        if target_type == "javascript":
            return reference
        call = f"from_node({json.dumps(reference.partition(':')[2])})"
    elif target_type == "javascript":
        raise RefusalError(
            node, "a Python prompt cannot feed a JavaScript target", "use one language for both"
        )
    return modules.define("python", "prompts", file.name, f"\0 = {call}")
