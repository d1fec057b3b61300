"""A function of the suite's own that gives the score."""

from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Case, Finding, Judge, Options
from evalspec.workers.functions import Functions


class FunctionScorer(Judge):
    open_files = 0

    def __init__(self, options: Options, functions: Functions) -> None:
        self._function = functions.add(options["function"], scorer=options.step)

    def request(self, case: Case) -> Any:
        return case.row, case.scope["output"]

    async def send(self, request: Any, call: Call) -> Finding:
        result, _ = await self._function.call(call.seat, request, {})
        if not isinstance(result, dict):
            return Finding(result)
        if "value" not in result:
            name = self._function.reference
            raise RowError(f"{name} returned a dict with no `value`. Return {{value, reason}}.")
        return Finding(result["value"], str(result.get("reason") or ""))
