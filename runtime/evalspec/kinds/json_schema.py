"""Checks values against a user's JSON Schema, without the network."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from itertools import islice
from time import thread_time
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from evalspec.errors import RowError
from evalspec.kinds.unevaluated import unevaluated_properties
from evalspec.language.expr.patterns import search
from evalspec.language.expr.values import identity
from evalspec.language.json_formats import FORMATS

TIME_LIMIT = 2.0
"""Seconds of the processor's time, so that a busy machine gives the same verdict."""

MOST_UNEVALUATED = 10_000
_ERRORS_WEIGHED = 20
_DEADLINE: ContextVar[float] = ContextVar("deadline")

Keyword = Callable[[Any, Any, Any, Any], Any]


def schema_checker(schema: dict[str, Any]) -> Callable[[Any], ValidationError | None]:
    """A function that says where a value does not fit."""
    draft = validators.validator_for(schema, default=Draft202012Validator)
    # An empty registry, because the default one downloads what it does not know.
    registry: Registry[Any] = Registry()
    extend: Any = validators.extend
    formats = FormatChecker(())
    for name, check in FORMATS.items():
        formats.checkers[name] = (check, ValueError)
    keywords = {
        **draft.VALIDATORS,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "multipleOf": _multiple_of,
        "uniqueItems": _unique_items,
    }
    if "unevaluatedItems" in keywords:
        keywords["unevaluatedItems"] = _capped("unevaluatedItems", keywords["unevaluatedItems"])
        keywords["unevaluatedProperties"] = partial(unevaluated_properties, _search)
    validator = extend(draft, {name: _timed(keyword) for name, keyword in keywords.items()})(
        # A `$ref` back to a root that names its draft would drop the keywords above.
        {key: value for key, value in schema.items() if key != "$schema"},
        registry=registry,
        format_checker=formats,
    )

    def misfit(value: Any) -> ValidationError | None:
        _DEADLINE.set(thread_time() + TIME_LIMIT)
        try:
            error: ValidationError | None = best_match(islice(validator.iter_errors(value), _ERRORS_WEIGHED))
        except RecursionError:
            raise RowError("the answer or the schema's `$ref`s nest too deeply to be checked.") from None
        return error

    return misfit


def _timed(keyword: Keyword) -> Keyword:
    def run(validator: Any, option: Any, value: Any, schema: Any) -> Any:
        _check_time()
        return keyword(validator, option, value, schema)

    return run


def _check_time() -> None:
    if thread_time() > _DEADLINE.get():
        raise RowError(f"the schema took more than {TIME_LIMIT:g} s on this value. Simplify the schema.")


def _search(pattern: str, key: str) -> bool:
    """Each search has its own limit, and an object may have many keys."""
    _check_time()
    return search(pattern, key) is not None


def _capped(name: str, keyword: Keyword) -> Keyword:
    """For a keyword whose work grows with the square of the value's size."""

    def run(validator: Any, option: Any, value: Any, schema: Any) -> Any:
        if type(value) is list and len(value) > MOST_UNEVALUATED:
            raise RowError(f"`{name}` checks at most {MOST_UNEVALUATED:,} members. Use another keyword.")
        return keyword(validator, option, value, schema)

    return run


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
    """By hashing. The standard keyword compares every pair of objects."""
    first_seen: dict[Any, int] = {}
    for index, item in enumerate(value) if wanted and type(value) is list else ():
        _check_time()
        first = first_seen.setdefault(identity(item), index)
        if first != index:
            yield ValidationError(f"items {first} and {index} are the same")
            return


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    """As the standard keyword, under the time limit for patterns."""
    for key in value if type(value) is dict else ():
        for pattern, part in patterns.items():
            if _search(pattern, key):
                yield from validator.descend(value[key], part, path=key, schema_path=pattern)


def _additional_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
    """The standard keyword, without the keys of `patternProperties`, which it would search with no limit."""
    patterns = schema.get("patternProperties")
    if patterns and type(value) is dict:
        value = {key: each for key, each in value.items() if not any(_search(one, key) for one in patterns)}
        schema = {"properties": schema.get("properties", {})}
    return Draft202012Validator.VALIDATORS["additionalProperties"](validator, rule, value, schema)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """As the standard keyword, under the time limit for patterns."""
    if type(value) is str and not search(pattern, value):
        yield ValidationError(f"{value!r} does not match /{pattern}/")


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """On the decimals as written: in floating point, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
