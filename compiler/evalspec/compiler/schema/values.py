"""JSON Schema validation, with its errors in the suite's own words."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

# Not `jsonschema`, whose import would be a fifth of a small run.
from jsonschema_rs import Draft202012Validator, ValidationError
from msgspec.json import decode, encode

from evalspec.compiler.diagnostics import listing, suggestion
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.source.params import TYPE_WORDS
from evalspec.compiler.workspace import Workspace
from evalspec.datasets.yaml.lost_text import quoted
from evalspec.schemas import allowed_types, json_type, kinds

_BOUNDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be above {}",
    "exclusiveMaximum": "be below {}",
    "maxItems": "have at most {} items",
    "maxLength": "have at most {} characters",
    "uniqueItems": "not hold the same item twice",
    "pattern": "match the pattern `{}`",
    "const": "be {}",
}
_SIZES = ("minItems", "minLength", "minProperties")


def validate(workspace: Workspace, block: Node) -> None:
    """Drops each value that is wrong, so that later passes can trust the type of what is left."""
    wrong: dict[Node, Node] = {}
    for error in _specific(_validator(encode(block.schema)).iter_errors(block.plain())):
        parent = node = block
        for key in error.instance_path:
            parent, node = node, node.value[key]
        # Keys are checked as the schema is applied, which knows more of what was meant.
        if _keyword(error) in ("required", "dependentRequired", "additionalProperties") or node in wrong:
            continue
        if _keyword(error) in _SIZES and node.faulty is not None:
            continue
        name = next((f"`{key}`" for key in reversed(error.instance_path) if isinstance(key, str)), "this")
        subject = f"an item of {name}" if isinstance(parent.value, list) else name
        place = node if node.start < node.end and not node.entries else node.label
        workspace.report(place, *_explain(error, node, subject))
        wrong[node] = parent
    for node, parent in wrong.items():
        if isinstance(parent.value, list):
            parent.value.remove(node)
        for key in [key for key, each in parent.entries.items() if each is node]:
            parent.drop(key)


@cache
def _validator(schema: bytes) -> Draft202012Validator:
    return Draft202012Validator(decode(schema))


def _specific(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Of several alternatives, only the one of the value's own type has something useful to say."""
    for error in errors:
        alternatives: list[list[ValidationError]] = getattr(error.kind, "context", [])
        fitting = [faults for faults in alternatives if not any(_is_misfit(each, error) for each in faults)]
        if fitting and fitting[0]:
            yield from _specific(fitting[0])
        else:
            yield error


def _is_misfit(fault: ValidationError, choice: ValidationError) -> bool:
    return _keyword(fault) == "type" and fault.instance_path == choice.instance_path


def _keyword(error: ValidationError) -> str:
    return str(error.schema_path[-1]) if error.schema_path else ""


def _explain(error: ValidationError, node: Node, subject: str) -> tuple[str, str, str | None]:
    keyword, types = _keyword(error), allowed_types(node.schema)
    limit = next(iter(error.kind.as_dict().values()), None)
    if keyword == "enum" and isinstance(limit, list):
        choices = [each if isinstance(each, str) else json.dumps(each) for each in limit]
        return "value", f"{subject} cannot be `{node.raw.strip()}`", suggestion(str(node.value), choices)
    if keyword in ("type", "anyOf", "oneOf") and types:
        words = [word for name, word in TYPE_WORDS.items() if name in types]
        wanted = " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))
        found = "empty" if node.value is None else TYPE_WORDS[json_type(node.value)]
        if json_type(node.value) in ("number", "boolean"):
            found = node.written
        return "type", f"{subject} must be {wanted}, not {found}", _type_fix(node, types)
    if keyword in _SIZES:
        return (
            "value",
            f"{subject} must " + ("not be empty" if limit == 1 else f"have a length of {limit} or more"),
            None,
        )
    if keyword in _BOUNDS:
        return "value", f"{subject} must {_BOUNDS[keyword].format(limit)}", None
    return "value", f"{subject}: {error.message}", None


def _type_fix(node: Node, types: set[str]) -> str | None:
    text = node.value.strip() if isinstance(node.value, str) else ""
    if node.value is None:
        return "give it a value or remove it; `null` removes only a key that is inherited"
    if "{{" in text:
        return "only text can be a template; write the value itself"
    if "x-family" in node.schema and text in kinds(node.schema["x-family"]):
        return f"write `{{type: {text}}}`"
    if "x-family" in node.schema:
        example = (
            f"type: file, path: {node.raw}" if node.schema["x-family"] == "datasets" and text else "type: …"
        )
        return f"write a block: `{{{example}}}`"
    if types == {"string"} and node.style == "[" and "\n" not in node.raw:
        return f"if the brackets are part of the text, {quoted(node.raw)}"
    if json_type(node.value) == "number" and "min" in node.schema.get("properties", ()):
        return f"write `{{min: {node.written}}}` or `{{max: {node.written}}}`"
    if types == {"object"} and isinstance(node.value, list):
        return "give each entry a name in place of its dash: `NAME: …`"
    if "number" in types and text.replace(",", "", 1).isdecimal() and "," in text:
        return f"write {text.replace(',', '.')} for a decimal, and no separator in a whole number"
    if "boolean" in types and text:
        return f"write {listing(['true', 'false'])}"
    if types & {"number", "integer"} and text.removesuffix("%").replace(".", "", 1).isdecimal():
        return f"write {float(text[:-1]) / 100:g}" if text.endswith("%") else "remove the quotes"
    number = re.fullmatch(r"(>=?|<=?)? *(\d*\.?\d+) ?(s|sec)?", text)
    if number and types & {"number", "integer"}:
        return f"write `{{max: {number[2]}}}`" if text[0] == "<" else f"write {number[2]}"
    if "array" in types and text and "\n" not in text:
        return f"write [{node.raw}]"
    return None
