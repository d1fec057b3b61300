"""Outputs that the dataset holds already."""

from evalspec.kinds import Context, Options, Replay, build_output
from evalspec.language.expr import compile_expression


def build(options: Options, context: Context) -> Replay:
    fields = [(field, compile_expression(source)) for field, source in options.source.items()]
    return lambda scope: build_output({field: read(scope) for field, read in fields})
