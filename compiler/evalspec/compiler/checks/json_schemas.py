"""Checks the JSON Schemas that users write into a suite."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace

# The library reads these along with another keyword.
_OTHER_CHECKS = ("then", "else", "minContains", "maxContains", "exclusiveMinimum", "exclusiveMaximum")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_NO_CHECKS = ("title", "description", "default", "example", "examples", "definitions", "contentSchema")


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
    ignored = dict(_ignored_keys(root, {*draft.VALIDATORS, *_OTHER_CHECKS}, is_root=True))
    for path, each in node.walk():
        fix = ignored.pop((path[-1], repr(each.plain())), None) if path and ignored else None
        if fix:
            message = f"`{path[-1]}` is no keyword of JSON Schema, so it checks nothing"
            workspace.report(each.label, "json-schema", message, fix)
        if path[-1:] == ("$ref",) and isinstance(each.value, str) and each.value in broken:
            message = "this `$ref` names no part of the schema, and nothing is downloaded"
            workspace.report(each, "json-schema", message, "copy that part into `$defs`")


def _ignored_keys(
    part: Resource[Any], checks: set[str], *, is_root: bool = False
) -> Iterator[tuple[tuple[str | int, str], str]]:
    """Unknown keywords are legal, so these are only the ones that were surely meant to check something."""
    schema = part.contents if isinstance(part.contents, dict) else {}
    for key, value in schema.items():
        if key in checks or key in _NO_CHECKS or key.startswith(("$", "x-")):
            continue
        if close := get_close_matches(key, sorted(checks), n=1, cutoff=0.82):
            yield (key, repr(value)), f"did you mean `{close[0]}`?"
        elif (is_root and checks.isdisjoint(schema)) or (
            isinstance(value, dict) and value.get("type") in _TYPES
        ):
            yield (
                (key, repr(value)),
                "write a bare schema, as in `{type: object, properties: {NAME: {type: …}}}`",
            )
            break
    for child in part.subresources():
        yield from _ignored_keys(child, checks)


def _broken_references(part: Resource[Any], resolver: Any) -> Iterator[str]:
    reference = part.contents.get("$ref") if isinstance(part.contents, dict) else None
    if isinstance(reference, str):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            yield reference
    for child in part.subresources():
        yield from _broken_references(child, resolver.in_subresource(child))
