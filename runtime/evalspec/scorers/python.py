"""A Python function that gives the score."""

from evalspec.kinds import Context, Judge, Options
from evalspec.scorers._function import FunctionScorer


def build(options: Options, context: Context) -> Judge:
    return FunctionScorer(options, context.python)
