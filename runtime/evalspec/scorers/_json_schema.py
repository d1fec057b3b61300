"""Says where an answer does not fit a user's JSON Schema."""

from collections.abc import Callable
from typing import Any

from evalspec.kinds.json_schema import schema_checker
from evalspec.scorers._json_values import place
from evalspec.scorers._text import quote


def compile_schema(schema: dict[str, Any]) -> Callable[[Any], str | None]:
    check = schema_checker(schema)

    def misfit(value: Any) -> str | None:
        error = check(value)
        if error is None:
            return None
        message = error.message.replace(repr(error.instance), quote(error.instance, 60), 1)
        return f"{place(('answer', *error.absolute_path))}: {message[:300]}"

    return misfit
