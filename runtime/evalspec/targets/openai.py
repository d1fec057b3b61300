"""A model behind a Chat Completions or Responses endpoint."""

from evalspec.kinds import Context, Options, Target
from evalspec.targets._agent_loop import AgentLoop


def build(options: Options, context: Context) -> Target:
    return AgentLoop(options, context, "chat")
