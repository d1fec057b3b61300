"""Replies as they go over the wire, whole or broken, and the HTTP client that gets them."""

import asyncio
import json
import os
import socket
import time
from contextlib import contextmanager

from evalspec.plan import RunSettings
from evalspec.services.http import HttpClient, Throttles
from evalspec.services.pacer import Pacer
from support.server import Reply

RESET = Reply(raw=[])
CUT_BODY = Reply(raw=[b'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"a"'])
EVENT_STREAM = {"Content-Type": "text/event-stream"}


def stall(seconds):
    def pieces():
        yield b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{"
        time.sleep(seconds)
        yield b"}"

    return Reply(raw=pieces())


def until_close(body, content_type):
    """A body with no length, which ends where the connection does."""
    return Reply(raw=[f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode(), body])


def events(*values):
    return "".join(
        f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in values
    ).encode()


def chat_chunk(content=None, finish_reason=None):
    delta = {} if content is None else {"content": content}
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


def in_turn(*replies):
    """Gives each reply once, and the last from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@contextmanager
def refusing_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def with_client(work, *, patience=90, variables=os.environ, **settings):
    async def main():
        run = RunSettings(**settings)
        client = HttpClient(run, Pacer(run.rate_limit), throttles=Throttles(patience), variables=variables)
        try:
            return await work(client)
        finally:
            await client.close()

    return asyncio.run(main())


def fetch(url, method="POST", *, retries=0, **options):
    return with_client(lambda client: client.request(method, url, **options), retries=retries)
