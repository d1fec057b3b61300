import os

import shop
from agents import Agent, Runner, function_tool, set_trace_processors
from agents.mcp import MCPServerStdio

# Without a processor, the SDK sends no trace to OpenAI.
set_trace_processors([])
if os.environ.get("SPANS"):
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument()

refunds = Agent(name="refunds", model="gpt-4.1-mini", tools=[function_tool(shop.issue_refund)])
support = Agent(
    name="support",
    model="gpt-4.1-mini",
    tools=[
        function_tool(shop.lookup_order),
        function_tool(shop.cancel_order),
        refunds.as_tool("ask_refunds", "Asks the refunds agent."),
    ],
    handoffs=[refunds],
)


async def answer(message):
    if "track_parcel" not in message:
        return await Runner.run(support, message)
    async with MCPServerStdio(shop.MCP_SERVER, client_session_timeout_seconds=120) as warehouse:
        return await Runner.run(support.clone(mcp_servers=[warehouse]), message)
