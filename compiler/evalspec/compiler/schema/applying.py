"""Gives each node its schema, and the form that the schema expects: files read, text as text, defaults in."""

from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from evalspec.compiler.diagnostics import listing, suggestion
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.schema.keys import check_presence, check_unknown_keys
from evalspec.compiler.schema.lookup import accepts, entry_schema, is_file_reference, item_schema, specialised
from evalspec.compiler.schema.values import validate
from evalspec.compiler.source.nodes import Node, file_node
from evalspec.compiler.source.params import params_type, render_now
from evalspec.compiler.source.parsing import parse
from evalspec.compiler.source.quoting import check_misread
from evalspec.compiler.workspace import Workspace
from evalspec.language.expr.suggest import did_you_mean
from evalspec.language.templates import check_template, is_template
from evalspec.schemas import Schema, allowed_types, json_type, kinds


def apply_schema(
    workspace: Workspace, node: Node, schema: Schema, parents: tuple[Node, ...] = ()
) -> Node | None:
    """The node to use, or None if it is beyond use. What is wrong inside it is reported and dropped."""
    types = allowed_types(schema)
    if is_file_reference(node) and _takes_file(workspace, node, schema, parents):
        read = _read_file(workspace, node, schema)
        if read is None:
            return None
        node = read
    _fit_scalar(node, types)
    if schema.get("x-language") == "pattern" or schema.get("x-host") or schema.get("x-credential"):
        node.drop_final_line_break()
    if "x-family" in schema and isinstance(node.value, dict) and not _has_kind(workspace, node, schema):
        return None
    node.schema, node.family = specialised(schema, node), schema.get("x-family", "")
    if isinstance(node.value, dict | list) and types and "string" in types and check_misread(workspace, node):
        return None
    if not accepts(types, node.value):
        return node
    if isinstance(node.value, list):
        _apply_to_items(workspace, node, parents)
    elif isinstance(node.value, dict):
        _apply_to_entries(workspace, node, parents)
        if node.family or not parents:
            validate(workspace, node)
        if node.family:
            rules_of(node).adjust()
    return node


def _apply_to_items(workspace: Workspace, node: Node, parents: tuple[Node, ...]) -> None:
    if node.schema.get("x-data"):
        for item in node.value:
            item.schema = item_schema(node.schema)
        return
    schema = item_schema(node.schema)
    shaped = [apply_schema(workspace, item, schema, (*parents, node)) for item in node.value]
    node.value = [item for item in shaped if item is not None]
    if len(node.value) < len(shaped):
        node.faulty = set()


def _apply_to_entries(workspace: Workspace, node: Node, parents: tuple[Node, ...]) -> None:
    check_unknown_keys(workspace, node, parents)
    for key, option in node.schema.get("properties", {}).items():
        if "default" in option and key not in node and not node.given(key):
            node.entries[key] = node.label.derive(option["default"], is_default=True)
    for key, child in list(node.entries.items()):
        shaped = apply_schema(workspace, child, entry_schema(node.schema, key), (*parents, node))
        if shaped is None:
            node.drop(key)
        else:
            node.entries[key] = shaped
    check_presence(workspace, node)


def _fit_scalar(node: Node, types: set[str] | None) -> None:
    if types is None or json_type(node.value) not in ("number", "boolean"):
        return
    if "string" in types and not accepts(types, node.value):
        node.value = node.written
    elif "integer" in types and isinstance(node.value, float) and node.value.is_integer():
        node.value = int(node.value)


def _has_kind(workspace: Workspace, node: Node, schema: Schema) -> bool:
    known, what = kinds(schema["x-family"]), schema["x-family"].removesuffix("s")
    kind = node.get("type")
    if "type" not in node:
        message = f"`type` is missing from `{node.label.written}`"
        typo = did_you_mean("type", list(node.entries))
        fix = f"is `{typo}` meant to be `type`?" if typo else f"add `type`, one of {listing(known)}"
        workspace.report(node.label, "missing-key", message, fix)
    elif kind not in known:
        message = f"there is no {what} type `{kind}`"
        meant = "file" if "path" in node and "file" in known else str(kind)
        workspace.report(node["type"], "unknown-type", message, suggestion(meant, known))
    return kind in known


def _takes_file(workspace: Workspace, node: Node, schema: Schema, parents: tuple[Node, ...]) -> bool:
    """Where a mapping may stand too, `{file: …}` is data in rows and tool calls, or if it reads the row."""
    types, language = allowed_types(schema), schema.get("x-language", "template")
    if language == "json-schema":
        return types is not None
    if types is not None and not {"string", "object"} <= types:
        return "string" in types or (
            language != "verbatim" and _is_list_file(Path(node["file"].value), schema)
        )
    is_text = language == "template" and not _is_in_data((*parents, node))
    return is_text and not _path_problems(workspace, node["file"])


def _is_in_data(chain: tuple[Node, ...]) -> bool:
    return any(
        block.family and any(block.entries.get(name) is option for name in rules_of(block).data_options)
        for block, option in pairwise(chain)
    )


def _path_problems(workspace: Workspace, name: Node) -> list[str]:
    if not is_template(name.value):
        return []
    checked = check_template(name.value, {"params": params_type(workspace.params)})
    return [problem.message for problem in checked.problems]


def _read_file(workspace: Workspace, node: Node, schema: Schema) -> Node | None:
    name = node["file"]
    if problems := _path_problems(workspace, name):
        workspace.report(name, "template", problems[0], "the path of a file can read only `params`")
        return None
    name.schema = {"type": "string"}
    if is_template(name.value) and not render_now(workspace, name):
        return None
    source = workspace.read_named(name)
    if source is None:
        return None
    if schema.get("x-language") != "json-schema" and not _is_list_file(source.path, schema):
        return file_node(source, node.key)
    if source.path.suffix.lower() == ".jsonl":
        fix = "write its items as one list in a YAML or JSON file; to use it as one text, name it `.txt`"
        workspace.report(name, "type", f"`{name.value}` is JSON lines, which only a dataset reads", fix)
        return None
    parsed = parse(workspace, source)
    if parsed is None:
        return None
    if _is_list_file(source.path, schema) and not isinstance(parsed.value, list):
        fix = "write the items alone, as a list; to use the file as one text, name it `.txt`"
        workspace.report(name, "type", f"`{name.value}` holds no list", fix)
        return None
    return replace(parsed, key=node.key)


def _is_list_file(path: Path, schema: Schema) -> bool:
    """Where a mapping fits too, as in a request's body, the file's text is as good a value as its data."""
    types = allowed_types(schema) or set()
    return (
        "array" in types
        and "object" not in types
        and path.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl")
    )
