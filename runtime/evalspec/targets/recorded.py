"""Outputs that the dataset holds already."""

from evalspec.kinds import Context, Options, Replay, Scope, build_output
from evalspec.language.expr import compile_expression
from evalspec.results import Output


def build(options: Options, context: Context) -> Replay:
    fields = [(field, compile_expression(source)) for field, source in options.source.items()]

    def replay(scope: Scope) -> Output:
        values = {}
        for field, read in fields:
            values[field] = read(scope)
        return build_output(values)

    return replay
