"""Params: their defaults, `--set`, and the templates that read nothing else."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from evalspec.compiler.diagnostics import suggestion
from evalspec.compiler.schema.lookup import accepts, is_file_reference
from evalspec.compiler.source.nodes import Node, Source, file_node
from evalspec.compiler.workspace import Workspace
from evalspec.datasets.yaml.scalars import plain_value
from evalspec.errors import EvalspecError
from evalspec.language.expr import Type, infer_type
from evalspec.language.templates import as_text, compile_template
from evalspec.schemas import allowed_types, json_type

TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "null",
}
_PLACEHOLDER = re.compile(r"\{\{\s*(?:row|params|env|output)\.\w+")
_PLAIN_READ = re.compile(r"\{\{\s*params\.(\w+)\s*\}\}")
_RAW_BLOCK = r"\{%[-+]?\s*raw\b(?s:.*?)(?:\{%[-+]?\s*endraw\b|\Z)"


def resolve_params(workspace: Workspace, root: Node, given: Mapping[str, Any]) -> None:
    declared = root.section("params")
    for name, node in declared.items():
        _keep(workspace, name, _default(workspace, node), node.written)
    for name, value in given.items():
        if name not in declared:
            fix = suggestion(name, declared, f"declare it, with a default, as `params: {{{name}: …}}`")
            place = root["params"].label if "params" in root else root
            workspace.report(place, "unknown-param", f"--set names the unknown param `{name}`", fix)
            continue
        default = workspace.params[name]
        typed = _parse(value, default) if isinstance(value, str) else value
        if _is_version(name) and json_type(default) == "number" and isinstance(typed, str):
            default = typed
        if default is None or json_type(typed) == json_type(default):
            _keep(workspace, name, typed, value if isinstance(value, str) else as_text(value))
        elif isinstance(default, str) and json_type(typed) == "number":
            _keep(workspace, name, as_text(typed), "")
        else:
            message = f"`{name}` takes {TYPE_WORDS[json_type(default)]}, like its default, not {value!r}"
            fix = "change the value of --set, or quote the default to make the param text"
            if isinstance(default, list | dict):
                fix = f"give it as JSON, as in --set {name}='{as_text(default):.60}'"
            workspace.report(declared[name], "type", message, fix)


def params_type(params: Mapping[str, Any]) -> Type:
    return infer_type([dict(params)])


def with_spellings(workspace: Workspace, node: Node) -> str:
    """The template, with a param such as `1.10` spelt out wherever it becomes text."""
    spellings, template = workspace.param_spellings, str(node.value)
    if not spellings or (_PLAIN_READ.fullmatch(template) and accepts(allowed_types(node.schema), 0)):
        return template

    def spell(read: re.Match[str]) -> str:
        return f'{{{{ "{spellings[read[1]]}" }}}}' if read[1] in spellings else read[0]

    return re.sub(f"{_RAW_BLOCK}|{_PLAIN_READ.pattern}", spell, template)


def render_now(workspace: Workspace, node: Node) -> bool:
    """Replaces a template that reads only params with its value."""
    try:
        value = compile_template(with_spellings(workspace, node))({"params": workspace.params})
    except EvalspecError as error:
        workspace.report(node, "template", str(error))
        return False
    if value in ("", None) and node.schema.get("minLength"):
        workspace.report(node, "value", "this comes out empty", "give the param a value")
        return False
    node.assign(value if accepts(allowed_types(node.schema), value) else as_text(value))
    return True


def _default(workspace: Workspace, node: Node) -> Any:
    if is_file_reference(node):
        node = file_node(workspace.read_named(node["file"]) or Source(workspace.path))
    found = _PLACEHOLDER.search(node.value) if isinstance(node.value, str) else None
    if found:
        fix = (
            'write it in the option itself; to choose among prompts, use `{file: "{{ params.NAME }}"}` there'
        )
        workspace.report(node, "template", "a param is data, so this is never filled in", fix, found.span())
    return node.plain()


def _keep(workspace: Workspace, name: str, value: Any, written: str) -> None:
    workspace.param_spellings.pop(name, None)
    if json_type(value) == "number" and as_text(value) != written:
        if _is_version(name):
            value = written
        else:
            workspace.param_spellings[name] = written
    workspace.params[name] = value


def _is_version(name: str) -> bool:
    """Version 1.10 is not 1.1, even where any type would do, and 1.0 may be followed by 1.0.1."""
    return re.search(r"(?<![A-Za-z])(version|VERSION)|Version", name) is not None


def _parse(text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    if isinstance(default, list | dict):
        try:
            return msgspec.json.decode(text)
        except (ValueError, RecursionError):
            return text
    return plain_value(text)
