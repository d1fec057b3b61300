"""A function of the suite's own, called for each row."""

from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, Scope, Target, build_output
from evalspec.results import Output
from evalspec.targets._inputs import whole_row


class _Python(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._reference = options["function"]
        self._function = context.user_code.load(self._reference)
        self._keywords = options.template("args") if "args" in options else None
        self._pacer = context.pacer
        self.waits_only_for_user_code = context.plan.run.rate_limit is None

    def request(self, scope: Scope) -> Any:
        return self._keywords(scope) if self._keywords else whole_row(scope)

    async def send(self, request: Any, call: Call) -> Output:
        await self._pacer.wait(call)
        result = await (self._function(**request) if self._keywords else self._function(request))
        if isinstance(result, str):
            return Output(result, None, None)
        if not isinstance(result, dict):
            raise RowError(
                f"{self._reference} returned {result!r:.80}. Return text or a dict of output fields."
            )
        return build_output(result)


def build(options: Options, context: Context) -> Target:
    return _Python(options, context)
