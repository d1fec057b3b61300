import json
import os

import shop
import warehouse
from anthropic import AsyncAnthropic, beta_async_tool
from anthropic.lib.tools.mcp import async_mcp_tool
from mcp import Client

if os.environ.get("SPANS") == "twice":
    from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor

    AnthropicInstrumentor().instrument()

client = AsyncAnthropic()


@beta_async_tool
async def lookup_order(order_id: str) -> str:
    """Looks up an order."""
    return json.dumps(shop.lookup_order(order_id))


@beta_async_tool
async def cancel_order(order_id: str) -> str:
    """Cancels an order."""
    return shop.cancel_order(order_id)


@beta_async_tool
async def issue_refund(order_id: str) -> str:
    """Refunds an order."""
    return shop.issue_refund(order_id)


@beta_async_tool
async def ask_refunds(input: str) -> str:
    """Asks the refunds agent."""
    return (await runner(input, [issue_refund]).until_done()).content[0].text


def runner(message, tools):
    messages = [{"role": "user", "content": message}]
    return client.beta.messages.tool_runner(
        model="claude-sonnet-4-6", max_tokens=1024, tools=tools, messages=messages
    )


async def answer(message):
    async with Client(warehouse.server) as mcp:
        remote = [async_mcp_tool(each, mcp.session) for each in (await mcp.list_tools()).tools]
        support = runner(message, [lookup_order, cancel_order, ask_refunds, *remote])
        await support.until_done()
        return support
