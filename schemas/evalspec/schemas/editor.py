"""One self-contained schema for editors.

It accepts every file that may be part of a valid suite. As a file may extend another or be extended, no key
is required and any may be `null`: whether the parts add up is for `evalspec validate` to say.
"""

from typing import get_args

from evalspec.schemas import Family, Schema, allowed_types, kind_schema, kinds, suite_schema

_COMPLETENESS = ("required", "dependentRequired", "minProperties")
_ANNOTATIONS = ("description", "default", "examples")
_FILE = {
    "description": "Reads the value from a file.",
    "type": "object",
    "required": ["file"],
    "additionalProperties": False,
    "properties": {"file": {"description": "A path, relative to this file.", "type": "string"}},
}


def editor_schema() -> Schema:
    definitions: Schema = {"file": _FILE}
    for family in get_args(Family):
        definitions[family] = _family(family)
        definitions |= {f"{family}.{kind}": _loosen(kind_schema(family, kind)) for kind in kinds(family)}
    suite = _loosen(suite_schema())
    suite["properties"]["defaults"] |= {
        "additionalProperties": False,
        "properties": {
            kind: {"description": f"Options for every `{kind}` scorer.", **_or_null(f"scorers.{kind}")}
            for kind in kinds("scorers")
        },
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **suite, "$defs": definitions}


def _family(family: Family) -> Schema:
    """`if` picks the kind, so that an error names the option and not merely that no kind matched."""
    schemas = {kind: kind_schema(family, kind) for kind in kinds(family)}
    type_option = {
        "description": f"The kind of {family.removesuffix('s')}.",
        "enum": list(schemas),
        "markdownEnumDescriptions": [schema["description"] for schema in schemas.values()],
    }
    any_option = {
        name: {"description": option["description"]}
        for schema in schemas.values()
        for name, option in schema["properties"].items()
    }
    cases = [
        {
            "if": {"required": ["type"], "properties": {"type": {"const": kind}}},
            "then": {"$ref": f"#/$defs/{family}.{kind}"},
        }
        for kind in schemas
    ]
    inherited_type = {
        "if": {"required": ["type"]},
        "else": {"properties": any_option, "additionalProperties": False},
    }
    return {"type": "object", "properties": {"type": type_option}, "allOf": [*cases, inherited_type]}


def _or_null(definition: str) -> Schema:
    return {"anyOf": [{"$ref": f"#/$defs/{definition}"}, {"type": "null"}]}


def _loosen(schema: Schema, *, removable: bool = False) -> Schema:
    notes = {key: schema[key] for key in _ANNOTATIONS if key in schema}
    if "x-family" in schema:
        return notes | _or_null(schema["x-family"])
    loose = {
        key: value for key, value in schema.items() if key not in _COMPLETENESS and not key.startswith("x-")
    }
    if "properties" in schema:
        loose["properties"] = {
            name: _loosen(each, removable=True) for name, each in schema["properties"].items()
        }
    if isinstance(schema.get("additionalProperties"), dict):
        loose["additionalProperties"] = _loosen(schema["additionalProperties"], removable=True)
    if "items" in schema:
        loose["items"] = _loosen(schema["items"])
    for keyword in ("oneOf", "anyOf"):
        if keyword in schema:
            loose["anyOf"] = [*map(_loosen, loose.pop(keyword)), *([{"type": "null"}] if removable else [])]
    if removable and "enum" in schema:
        loose["enum"] = [*schema["enum"], None]
    if "type" not in schema:
        return loose
    types = (allowed_types(schema) or set()) | ({"null"} if removable else set())
    if "string" not in types and "array" in types and schema.get("x-language") != "verbatim":
        return notes | {"anyOf": [loose | {"type": sorted(types)}, {"$ref": "#/$defs/file"}]}
    if "string" not in types:
        return loose | {"type": sorted(types)}
    # The compiler takes a number or a boolean as text where only text fits.
    loose = {key: value for key, value in loose.items() if key not in ("description", "default")}
    return notes | {
        "anyOf": [loose | {"type": sorted(types | {"number", "boolean"})}, {"$ref": "#/$defs/file"}]
    }
