"""Checks the JSON Schemas that users write into a suite."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from evalspec.compiler.nodes import Node
from evalspec.compiler.workspace import Workspace


def check_json_schema(workspace: Workspace, node: Node) -> None:
    schema = node.plain()
    names_draft = isinstance(node.get("$schema"), str)
    try:
        draft = validators.validator_for(schema if names_draft else {}, default=Draft202012Validator)
        draft.check_schema(schema)
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        broken = set(_broken_references(root, Registry().resolver_with_root(root)))
    except SchemaError as error:
        for key in error.absolute_path:
            node = node.value[key]
        workspace.report(node, "json-schema", f"this is no valid JSON Schema: {error.message:.200}")
        return
    except ValueError:
        workspace.report(node.label, "json-schema", "a `$schema` or `$id` here is no URL", "remove it")
        return
    except (OverflowError, RecursionError):
        workspace.report(
            node.label, "json-schema", "a pattern or the nesting here is too large", "simplify it"
        )
        return
    for path, each in node.walk():
        if path[-1:] == ("$ref",) and isinstance(each.value, str) and each.value in broken:
            message = "this `$ref` names no part of the schema, and nothing is downloaded"
            workspace.report(each, "json-schema", message, "copy that part into `$defs`")


def _broken_references(part: Resource[Any], resolver: Any) -> Iterator[str]:
    if isinstance(part.contents, dict) and isinstance(reference := part.contents.get("$ref"), str):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            yield reference
    for child in part.subresources():
        yield from _broken_references(child, resolver.in_subresource(child))
