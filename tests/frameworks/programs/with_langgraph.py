import os

import shop
import warehouse
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain.mcp import MCPAdapter
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

if os.environ.get("SPANS"):
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()

model = ChatOpenAI(model="gpt-4.1-mini")
refunds = create_agent(model, [shop.issue_refund], name="refunds")


@tool
async def ask_refunds(input: str) -> str:
    """Asks the refunds agent."""
    return (await refunds.ainvoke({"messages": [("user", input)]}))["messages"][-1].content


@tool
def transfer_to_refunds(runtime: ToolRuntime) -> Command:
    """Hands the customer over."""
    done = ToolMessage("transferred", tool_call_id=runtime.tool_call_id)
    return Command(
        goto="refunds", graph=Command.PARENT, update={"messages": [*runtime.state["messages"], done]}
    )


async def answer(message):
    async with MCPAdapter(warehouse.server) as adapter:
        tools = [shop.lookup_order, shop.cancel_order, ask_refunds, transfer_to_refunds]
        support = create_agent(
            model,
            tools + await adapter.list_tools(),
            middleware=[ToolRetryMiddleware(max_retries=0, tools=["cancel_order"])],
            name="support",
        )
        graph = StateGraph(MessagesState).add_node(support).add_node(refunds).add_edge(START, "support")
        return await graph.compile().ainvoke({"messages": [("user", message)]})
