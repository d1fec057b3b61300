"""What any live target can be put inside of, from the inside out."""

from evalspec.kinds import Context, Target
from evalspec.plan import STATE_FUNCTIONS


def wrapped(target: Target, context: Context) -> Target:
    options = context.options(context.plan.target)
    if context.plan.target.is_traced:
        from evalspec.targets._traced import Traced

        target = Traced(target, options, context)
    if context.converses:
        from evalspec.targets.conversation.turns import Conversation

        target = Conversation(target, options, context)
    if any(name in options for name in STATE_FUNCTIONS):
        from evalspec.targets._world import World

        target = World(target, options, context)
    return target
