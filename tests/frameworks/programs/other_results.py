"""The less usual things that a function may return. The row's id names one."""

import anthropic
import openai
import pydantic_ai
import shop
from agents import Runner, function_tool
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_openai import ChatOpenAI
from pydantic import BaseModel
from pydantic_ai.models.test import TestModel
from with_openai_agents import support

LOOKUP = "lookup_order A1"
HELLO = [{"role": "user", "content": "Hello"}]
model = ChatOpenAI(model="gpt-4.1-mini")


class final_verdict(BaseModel):
    order_id: str


async def openai_stream():
    result = Runner.run_streamed(support, LOOKUP)
    async for _ in result.stream_events():
        pass
    return result


async def openai_unread_stream():
    return Runner.run_streamed(support, LOOKUP)


async def openai_history():
    earlier = await Runner.run(support, "transfer_to_refunds; issue_refund B2")
    return await Runner.run(support, [*earlier.to_input_list(), {"role": "user", "content": LOOKUP}])


async def openai_own_error():
    tool = function_tool(shop.cancel_order, failure_error_function=lambda context, error: "Sorry.")
    return await Runner.run(support.clone(tools=[tool]), "cancel_order A1")


async def pydantic_stream():
    agent = pydantic_ai.Agent(TestModel(custom_output_text="All done."), tools=[shop.lookup_order])
    async with agent.run_stream(LOOKUP) as result:
        await result.get_output()
    return result


async def graph_output():
    return await create_agent(model, [shop.lookup_order]).ainvoke({"messages": [LOOKUP]}, version="v2")


async def graph_typed():
    agent = create_agent(model, [shop.lookup_order], response_format=ToolStrategy(final_verdict))
    return await agent.ainvoke({"messages": [f"{LOOKUP}; final_verdict A1"]})


async def lone_langchain():
    return await model.ainvoke(HELLO)


async def lone_anthropic():
    return await anthropic.AsyncAnthropic().messages.create(model="m", max_tokens=9, messages=HELLO)


async def lone_chat():
    return await openai.AsyncOpenAI().chat.completions.create(model="m", messages=HELLO)


async def lone_response():
    return await openai.AsyncOpenAI().responses.create(model="m", input=HELLO)


async def lone_call():
    return await model.ainvoke(LOOKUP)


async def listed():
    return [await lone_anthropic()]


async def unknown():
    return support.tools[0].on_invoke_tool


async def answer(row):
    return await globals()[row["id"]]()
