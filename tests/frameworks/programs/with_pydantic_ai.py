import os

import shop
import warehouse
from fastmcp import Client
from pydantic import BaseModel
from pydantic_ai import Agent, InstrumentationSettings, ModelRetry, RunContext
from pydantic_ai.mcp import MCPToolset

if os.environ.get("SPANS"):
    Agent.instrument_all(InstrumentationSettings(include_content=os.environ["SPANS"] != "blank"))


class Decision(BaseModel):
    order_id: str


refunds = Agent("openai-chat:gpt-4.1-mini", name="refunds", tools=[shop.issue_refund])
support = Agent("openai-chat:gpt-4.1-mini", name="support", tools=[shop.lookup_order])


@support.tool_plain
def cancel_order(order_id: str) -> str:
    try:
        return shop.cancel_order(order_id)
    except ValueError as error:
        raise ModelRetry(str(error)) from error


@support.tool
async def ask_refunds(context: RunContext, input: str) -> str:
    return (await refunds.run(input, usage=context.usage)).output


async def answer(message):
    output_type = Decision if "final_result" in message else str
    return await support.run(
        message, toolsets=[MCPToolset(Client(warehouse.server))], output_type=output_type
    )
