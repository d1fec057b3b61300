"""What a Python peer is asked to do: `PROGRAM ROWS [URL CONCURRENCY API]`.

With no URL, answers are recorded.
"""

import json
import sys
from collections.abc import Awaitable, Callable, Iterator

Row = dict[str, str]
Task = Callable[[Row], Awaitable[str]]
URL, CONCURRENCY, API = (sys.argv[2], int(sys.argv[3]), sys.argv[4]) if sys.argv[2:] else (None, None, None)


def read_rows() -> Iterator[Row]:
    with open(sys.argv[1], encoding="utf-8") as file:
        yield from map(json.loads, file)


def make_task() -> Task:
    async def recorded(row: Row) -> str:
        return row["answer"]

    if URL is None:
        return recorded
    return anthropic_task() if API == "anthropic" else openai_task()


def openai_task() -> Task:
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=URL, api_key="unused")

    async def chat(row: Row) -> str:
        messages = [{"role": "user", "content": row["message"]}]
        reply = await client.chat.completions.create(model="mock", messages=messages)
        return str(reply.choices[0].message.content)

    async def respond(row: Row) -> str:
        reply = await client.responses.create(model="mock", input=row["message"])
        return str(reply.output_text)

    return chat if API == "chat" else respond


def anthropic_task() -> Task:
    from anthropic import AsyncAnthropic

    client = AsyncAnthropic(base_url=URL, api_key="unused")

    async def ask(row: Row) -> str:
        messages = [{"role": "user", "content": row["message"]}]
        reply = await client.messages.create(model="mock", max_tokens=4096, messages=messages)
        return str(reply.content[0].text)

    return ask
