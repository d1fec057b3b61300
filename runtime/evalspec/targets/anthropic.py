"""A model behind an endpoint of Anthropic's Messages API."""

from evalspec.kinds import Context, Options, Target
from evalspec.targets._agent_loop import AgentLoop


def build(options: Options, context: Context) -> Target:
    return AgentLoop(options, context, "anthropic")
