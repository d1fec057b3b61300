"""A Python function that is called for each row."""

from evalspec.kinds import Context, Options, Target
from evalspec.targets._function import FunctionTarget


def build(options: Options, context: Context) -> Target:
    return FunctionTarget(options, context, context.python)
