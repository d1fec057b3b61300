"""JSON Schema's `unevaluatedProperties`. The library's own would search patterns with no time limit."""

from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import ValidationError
from referencing.jsonschema import lookup_recursive_ref

Search = Callable[[str, str], Any]


def unevaluated_properties(
    search: Search, validator: Any, rule: Any, value: Any, schema: Any
) -> Iterator[ValidationError]:
    if type(value) is not dict:
        return
    beside = {keyword: option for keyword, option in schema.items() if keyword != "unevaluatedProperties"}
    evaluated = set(_evaluated_keys(search, validator, value, beside))
    for key in value:
        if key in evaluated:
            continue
        if rule is False:
            yield ValidationError(f"the property {key!r} is not allowed")
        else:
            yield from validator.descend(value[key], rule, path=key)


def _evaluated_keys(search: Search, validator: Any, value: dict[str, Any], schema: Any) -> Iterator[str]:
    if type(schema) is not dict:
        return
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        yield from value
        return
    yield from schema.get("properties", ())
    for pattern in schema.get("patternProperties", ()):
        yield from (key for key in value if search(pattern, key))
    for part in _parts_that_apply(validator, value, schema):
        yield from _evaluated_keys(search, validator, value, part)
    # The library has no public way for a keyword to follow a reference.
    resolver = validator._resolver
    targets = [resolver.lookup(schema[keyword]) for keyword in ("$ref", "$dynamicRef") if keyword in schema]
    if "$recursiveRef" in schema:
        targets.append(lookup_recursive_ref(resolver))
    for target in targets:
        there = validator.evolve(schema=target.contents, _resolver=target.resolver)
        yield from _evaluated_keys(search, there, value, target.contents)


def _parts_that_apply(validator: Any, value: dict[str, Any], schema: dict[str, Any]) -> Iterator[Any]:
    def fits(part: Any) -> bool:
        return next(validator.descend(value, part), None) is None

    yield from schema.get("allOf", ())
    yield from filter(fits, (*schema.get("anyOf", ()), *schema.get("oneOf", ())))
    yield from (part for key, part in schema.get("dependentSchemas", {}).items() if key in value)
    if "if" in schema:
        yield from (schema["if"], schema.get("then")) if fits(schema["if"]) else (schema.get("else"),)
