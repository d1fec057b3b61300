"""What a Python peer is asked to do: `PROGRAM ROWS [URL CONCURRENCY]`. With no URL, answers are recorded."""

import json
import sys
from collections.abc import Awaitable, Callable, Iterator

Row = dict[str, str]
URL, CONCURRENCY = (sys.argv[2], int(sys.argv[3])) if sys.argv[2:] else (None, None)


def read_rows() -> Iterator[Row]:
    with open(sys.argv[1], encoding="utf-8") as file:
        yield from map(json.loads, file)


def make_task() -> Callable[[Row], Awaitable[str]]:
    async def recorded(row: Row) -> str:
        return row["answer"]

    if URL is None:
        return recorded

    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=URL, api_key="unused")

    async def chat(row: Row) -> str:
        messages = [{"role": "user", "content": row["message"]}]
        reply = await client.chat.completions.create(model="mock", messages=messages)
        return str(reply.choices[0].message.content)

    return chat
