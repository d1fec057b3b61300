"""The JSON Schemas of suites and reports. `docs/extending.md` explains their `x-` keywords."""

import json
import posixpath
from functools import cache
from pathlib import Path
from typing import Any, Literal

Family = Literal["datasets", "targets", "scorers"]
Schema = dict[str, Any]

_FOLDER = Path(__file__).parent
_DATA_KEYWORDS = ("const", "default", "enum", "examples")


@cache
def load(name: str) -> Schema:
    schema: Schema = json.loads((_FOLDER / f"{name}.json").read_bytes())
    return schema


@cache
def kinds(family: Family) -> list[str]:
    return sorted(file.stem for file in (_FOLDER / family).glob("*.json"))


@cache
def suite_schema() -> Schema:
    """`suite.json` without references. A block marked `x-family` follows `kind_schema` for its `type`."""
    return _inline(load("suite"), "suite")


@cache
def kind_schema(family: Family, kind: str) -> Schema:
    """A kind's whole schema: without references, with `type` and its family's options, closed to others."""
    own = _inline(load(f"{family}/{kind}"), f"{family}/{kind}")
    shared = _inline(load("suite")["$defs"][family], "suite")["properties"]
    properties = {"type": {"description": own["description"], "const": kind}, **own.get("properties", {})}
    properties |= {name: option for name, option in shared.items() if name not in properties}
    return own | {"type": "object", "properties": properties, "additionalProperties": False}


def allowed_types(schema: Schema) -> set[str] | None:
    """The JSON types that a schema accepts, or None for all."""
    if "type" in schema:
        return {schema["type"]} if isinstance(schema["type"], str) else set(schema["type"])
    if "enum" in schema or "const" in schema:
        return {json_type(value) for value in schema.get("enum", [schema.get("const")])}
    each = [allowed_types(branch) for branch in branches(schema)]
    return None if not each or None in each else {name for names in each for name in names or ()}


def branches(schema: Schema) -> list[Schema]:
    return [*schema.get("anyOf", ()), *schema.get("oneOf", ())]


def json_type(value: object) -> str:
    names = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
    return names.get(type(value), "null")


def _inline(schema: Schema, file: str) -> Schema:
    """Keywords beside a `$ref` win over those that it names, and their properties add up."""
    inlined: Schema = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            inlined[keyword] = {name: _inline(option, file) for name, option in value.items()}
        elif keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            inlined[keyword] = [_inline(branch, file) for branch in value]
        elif keyword not in ("$ref", "$defs", "$schema"):
            is_data = keyword in _DATA_KEYWORDS or keyword.startswith("x-") or not isinstance(value, dict)
            inlined[keyword] = value if is_data else _inline(value, file)
    if "$ref" not in schema:
        return inlined
    path, _, pointer = schema["$ref"].partition("#")
    if path:
        file = posixpath.normpath(posixpath.join(posixpath.dirname(file), path)).removesuffix(".json")
    named = load(file)
    for key in pointer.split("/")[1:]:
        named = named[key]
    named = _inline(named, file)
    if "properties" in named:
        inlined["properties"] = named["properties"] | inlined.get("properties", {})
    return named | inlined
