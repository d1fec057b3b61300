"""A function of the suite's own, called for each row."""

from time import perf_counter
from typing import Any

from evalspec.kinds import Call, Context, Options, Scope, Target, build_output
from evalspec.results import Output
from evalspec.targets._inputs import whole_row
from evalspec.transcripts.runs import read_result
from evalspec.workers.functions import Functions


class FunctionTarget(Target):
    open_files = 0

    def __init__(self, options: Options, context: Context, functions: Functions) -> None:
        self._function = functions.add(options["function"])
        self._keywords = options.template("args") if "args" in options else None
        self._by_name = functions.takes_keywords
        self._whole_row = whole_row(context.plan.withheld)
        self._pacer = context.pacer

    def request(self, scope: Scope) -> Any:
        return self._keywords(scope) if self._keywords else self._whole_row(scope)

    async def send(self, request: Any, call: Call) -> Output:
        await self._pacer.wait(call)
        args, kwargs = ((), request) if self._keywords and self._by_name else ((request,), {})
        if call.watch:
            kwargs = kwargs | {
                "__evalspec_trace__": (call.watch.port, call.watch.trace_id, call.watch.span_id)
            }
        sent = perf_counter()
        result, seconds = await self._function.call(call.seat, args, kwargs)
        call.waited += perf_counter() - sent - seconds
        if isinstance(result, str):
            return build_output({"answer": result})
        return read_result(result, self._function.reference)
