"""Outputs that the dataset holds already."""

from typing import Any

from evalspec.kinds import Call, Context, Options, Scope, Target, build_output
from evalspec.language.expr import compile_expression
from evalspec.results import Output


class _Recorded(Target):
    def __init__(self, options: Options) -> None:
        self._fields = [(field, compile_expression(source)) for field, source in options.source.items()]

    def request(self, scope: Scope) -> dict[str, Any]:
        return {field: read(scope) for field, read in self._fields}

    async def send(self, request: dict[str, Any], call: Call) -> Output:
        return build_output(request)


def build(options: Options, context: Context) -> Target:
    return _Recorded(options)
