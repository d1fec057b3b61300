"""Checks values against a user's JSON Schema, without the network."""

from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from evalspec.errors import RowError
from evalspec.language.expr.patterns import search

# Other formats are checked only if some optional package is installed, and no verdict may depend on that.
_FORMATS = ("date", "email", "ipv4", "ipv6", "uuid")
_ERRORS_WEIGHED = 20


def schema_checker(schema: dict[str, Any]) -> Callable[[Any], ValidationError | None]:
    """A function that says where a value does not fit."""
    draft = validators.validator_for(schema, default=Draft202012Validator)
    # An empty registry, because the default one downloads what it does not know.
    registry: Registry[Any] = Registry()
    extend: Any = validators.extend
    formats = FormatChecker(_FORMATS)
    formats.checks("date-time", ValueError)(_is_date_time)
    validator = extend(draft, {"pattern": _pattern, "multipleOf": _multiple_of})(
        # A `$ref` back to a root that names its draft would drop the two keywords above.
        {key: value for key, value in schema.items() if key != "$schema"},
        registry=registry,
        format_checker=formats,
    )

    def misfit(value: Any) -> ValidationError | None:
        try:
            error: ValidationError | None = best_match(islice(validator.iter_errors(value), _ERRORS_WEIGHED))
        except RecursionError:
            raise RowError("the answer or the schema's `$ref`s nest too deeply to be checked.") from None
        return error

    return misfit


def _is_date_time(value: object) -> bool:
    """ISO 8601 with a time. The offset is optional, as it is in pydantic, which writes most such schemas."""
    return not isinstance(value, str) or (":" in value and bool(datetime.fromisoformat(value.upper())))


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """As the standard keyword, under the time limit for patterns."""
    if type(value) is str and not search(pattern, value):
        yield ValidationError(f"{value!r} does not match /{pattern}/")


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """On the decimals as written: in floating point, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
