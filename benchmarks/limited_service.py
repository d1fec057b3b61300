"""A chat API under a provider's limit, and the best time that the limit allows."""

import asyncio
import heapq
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from math import ceil, floor, inf
from random import Random
from typing import Literal, NamedTuple

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
ANSWER = {"choices": [{"message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}]}


class Limit(NamedTuple):
    kind: Literal["fixed", "sliding", "bucket", "in flight", "chance"]
    requests: int
    """For `chance`, how many in a hundred are refused, whatever the load."""
    seconds: float = 60
    says: Literal["nothing", "Retry-After", "body", "headers"] = "nothing"
    status: int = 429
    latency: float = 0.1
    refusal_latency: float = 0.002


class Ledger:
    """The requests that a limit has let through. Time starts at the first."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
        self.starts: list[float] = []
        self._full_at = 0.0
        self.random = Random(0)

    def take(self, now: float) -> None:
        self.starts.append(now)
        self._full_at = max(self._full_at, now) + self.limit.seconds / self.limit.requests

    def state(self, now: float) -> tuple[int, float, float]:
        """How many more would get through now, the seconds until one will, and until all will."""
        kind, size, seconds, *_ = self.limit
        if kind == "chance":
            return int(self.random.random() >= size / 100), 1, 1
        if kind == "bucket":
            gap, to_full = seconds / size, max(self._full_at - now, 0)
            return floor(size - to_full / gap + 1e-6), to_full - seconds + gap, to_full
        if kind == "fixed":
            opened = floor(now / seconds + 1e-9) * seconds
            used = sum(start >= opened - 1e-6 for start in self.starts[-size:])
            return size - used, opened + seconds - now, opened + seconds - now
        span = self.limit.latency if kind == "in flight" else seconds
        waits = [start + span - now for start in self.starts[-size:] if start + span - now > 1e-6] or [0]
        return size - sum(map(bool, waits)), waits[0], waits[-1]


def best_time(limit: Limit, calls: int, concurrency: int) -> float:
    """That of a client that knows the limit, costs no time itself and is refused only by chance."""
    ledger, free_at, now = Ledger(limit), [0.0] * concurrency, 0.0
    for _ in range(calls):
        now = max(now, heapq.heappop(free_at))
        remaining, wait, _ = ledger.state(now)
        start = now
        while remaining <= 0 and limit.kind == "chance":
            start += limit.refusal_latency + (0 if limit.says == "nothing" else wait)
            remaining, wait, _ = ledger.state(start)
        if remaining <= 0:
            now = start = now + wait
        ledger.take(start)
        heapq.heappush(free_at, start + limit.latency)
    return max(free_at)


class LimitedService:
    def __init__(self, limit: Limit) -> None:
        self.url = ""
        self.requests = self.refused = 0
        self.seconds = 0.0
        """From the first request to the last reply."""
        self._limit = limit
        self.ledger = Ledger(limit)
        self._began = inf

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with server:
            yield

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clock = asyncio.get_running_loop().time
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
                await reader.readexactly(int(length[1]) if length else 0)
                self._began = min(self._began, clock())
                writer.write(await self._reply(clock() - self._began))
                self.seconds = clock() - self._began
        writer.close()

    async def _reply(self, now: float) -> bytes:
        limit = self._limit
        remaining, wait, _ = self.ledger.state(now)
        headers: dict[str, object] = {"Content-Type": "application/json"}
        body: object = ANSWER
        self.requests += 1
        if remaining > 0:
            self.ledger.take(now)
        else:
            self.refused += 1
            details = [{"retryDelay": f"{ceil(wait)}s"}] if limit.says == "body" else []
            body = [{"error": {"message": "Slow down.", "details": details}}]
            if limit.says in ("Retry-After", "headers"):
                headers["Retry-After"] = ceil(wait)
        if limit.says == "headers":
            left, _, reset = self.ledger.state(now)
            headers["x-ratelimit-limit-requests"] = limit.requests
            headers["x-ratelimit-remaining-requests"] = max(left, 0)
            headers["x-ratelimit-reset-requests"] = f"{reset:.3f}s"
        await asyncio.sleep(limit.latency if remaining > 0 else limit.refusal_latency)
        content = json.dumps(body)
        headers["Content-Length"] = len(content)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {200 if remaining > 0 else limit.status} .\r\n{lines}\r\n{content}".encode()
