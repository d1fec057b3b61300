"""Finding the part of a schema that describes a node."""

from evalspec.compiler.source.nodes import Node
from evalspec.schemas import Schema, allowed_types, branches, json_type, kind_schema, kinds

EXPRESSIONS = ("expression", "bindings")
"""The values of `x-language` that mean an expression."""

_INHERITED = ("x-language", "x-sees", "x-credential")
_INHERITED_BY_ITEMS = (*_INHERITED, "x-yields", "x-must-vary", "x-not-blank")


def specialised(schema: Schema, node: Node) -> Schema:
    """The kind that the node's `type` names, or the alternative that is of the node's own JSON type."""
    if family := schema.get("x-family"):
        kind = node.get("type")
        return kind_schema(family, kind) if kind in kinds(family) else schema
    for branch in branches(schema):
        if accepts(allowed_types(branch), node.value):
            return schema | {key: value for key, value in branch.items() if key != "type"}
    return schema


def accepts(types: set[str] | None, value: object) -> bool:
    return types is None or json_type(value) in types or ("integer" in types and json_type(value) == "number")


def entry_schema(schema: Schema, key: str) -> Schema:
    own = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return _inherit(schema, _INHERITED) | (own if isinstance(own, dict) else {})


def item_schema(schema: Schema) -> Schema:
    inherited = _inherit(schema, _INHERITED_BY_ITEMS)
    if inherited.get("x-yields") == "list":
        del inherited["x-yields"]
    return inherited | dict(schema.get("items", {}))


def marked(schema: Schema, keyword: str) -> list[str]:
    """The options that carry an `x-` keyword."""
    return [name for name, option in schema.get("properties", {}).items() if option.get(keyword)]


def is_file_reference(node: Node) -> bool:
    return list(node.entries) == ["file"] and isinstance(node["file"].value, str)


def _inherit(schema: Schema, keywords: tuple[str, ...]) -> Schema:
    return {keyword: schema[keyword] for keyword in keywords if keyword in schema}
