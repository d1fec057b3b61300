"""A model server on loopback that costs little CPU, so that the client is what gets measured.

It prints its port. A path starts with the seconds to wait before replying: `/0.1/chat/completions`.
`/0/calls` says how many chat calls it has had.
"""

import asyncio
import json
import re
from contextlib import suppress
from functools import cache
from urllib.parse import parse_qsl

from workload import Json, answer_to, rows

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
USAGE = {"prompt_tokens": 30, "completion_tokens": 50, "total_tokens": 80}
TOKENS = {"input_tokens": 30, "output_tokens": 50}
TOTALS = {"calls": 0}


def completion(request: Json) -> Json:
    TOTALS["calls"] += 1
    judging = request.get("model") == "judge"
    question = request["messages"][-1]["content"] if "messages" in request else request["inputs"]["message"]
    content = '{"reason": "It is polite.", "verdict": true}' if judging else answer_to(question)
    message = {"role": "assistant", "content": content}
    if "inputs" in request or "key" in request:
        message["type"] = "content"
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    envelope = {"id": "c1", "object": "chat.completion", "created": 1, "model": "mock", "is_final": True}
    return envelope | {"choices": choices, "usage": USAGE}


def last_text(turns: str | list[Json]) -> str:
    content = turns if isinstance(turns, str) else turns[-1]["content"]
    return content if isinstance(content, str) else str(content[-1]["text"])


def response(request: Json) -> Json:
    part = {"type": "output_text", "text": answer_to(last_text(request["input"])), "annotations": []}
    message = {"type": "message", "id": "m1", "status": "completed", "role": "assistant", "content": [part]}
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    envelope = {"id": "r1", "object": "response", "created_at": 1, "model": "mock", "status": "completed"}
    return envelope | {"output": [message], "usage": TOKENS | {"total_tokens": 80} | details}


def anthropic_message(request: Json) -> Json:
    content = [{"type": "text", "text": answer_to(last_text(request["messages"]))}]
    envelope = {"id": "m1", "type": "message", "role": "assistant", "model": "mock"}
    return envelope | {"content": content, "stop_reason": "end_turn", "usage": TOKENS}


@cache
def datapoints(count: int) -> list[Json]:
    return [{"_id": str(number), "inputs": row} for number, row in enumerate(rows(count))]


def page(path: str, query: dict[str, str]) -> Json:
    """A dataset's id is its number of rows."""
    stored = datapoints(int(path.split("/")[-2]))
    start = int(query.get("starting_after", -1)) + 1
    end = start + int(query["limit"])
    return {"data": stored[start:end], "has_more": end < len(stored)}


def reply_to(target: str, request: Json) -> Json:
    path, _, query = target.partition("?")
    if path.endswith("/calls"):
        return TOTALS
    if path.endswith("/datapoints"):
        return page(path, dict(parse_qsl(query)))
    if path.endswith("/evaluations/receive"):
        names = dict.fromkeys(("sheet_id", "manifest_id", "experiment_name"), "benchmark")
        return names | {"rows_created": len(request["results"])}
    if path.endswith("/evaluators"):
        return {"data": [{"_id": "polite", "output_type": "boolean"}], "has_more": False}
    if not request:
        return {"_id": "found", "output_type": "boolean"}
    if path.endswith(("/chat/completions", "/deployments/invoke")):
        return completion(request)
    if path.endswith("/embeddings"):
        return {"data": [{"index": n, "embedding": [0.5] * 256} for n in range(len(request["input"]))]}
    if path.endswith("/responses"):
        return response(request)
    if path.endswith("/messages"):
        return anthropic_message(request)
    if path.endswith("/invoke"):
        return {"type": "boolean", "value": True, "status": "passed", "explanation": "It is polite."}
    return {"reply": answer_to(request["message"])}


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            length = LENGTH.search(head)
            request = json.loads(await reader.readexactly(int(length[1]))) if length else {}
            path = head.split(b" ", 2)[1].decode()
            body = json.dumps(reply_to(path, request)).encode()
            await asyncio.sleep(float(path.split("/")[1]))
            start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
            writer.write(start % len(body) + body)
    writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
