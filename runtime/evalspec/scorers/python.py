"""A function of the suite's own that gives the score."""

from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Case, Context, Finding, Judge, Options


class _Python(Judge):
    waits_only_for_user_code = True

    def __init__(self, options: Options, context: Context) -> None:
        self._reference = options["function"]
        self._function = context.user_code.load(self._reference)

    def request(self, case: Case) -> Any:
        return case.row, case.scope["output"]

    async def send(self, request: Any, call: Call) -> Finding:
        result = await self._function(*request)
        if not isinstance(result, dict):
            return Finding(result)
        if "value" not in result:
            raise RowError(f"{self._reference} returned a dict with no `value`. Return {{value, reason}}.")
        return Finding(result["value"], str(result.get("reason") or ""))


def build(options: Options, context: Context) -> Judge:
    return _Python(options, context)
