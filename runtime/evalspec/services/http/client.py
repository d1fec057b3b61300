"""Sends a request until it succeeds, or until trying again makes no sense."""

import asyncio
from collections.abc import Callable, Mapping
from random import uniform
from time import monotonic
from typing import Any

import httpx

from evalspec.errors import RowError
from evalspec.plan import RunSettings
from evalspec.services.http.events import Event
from evalspec.services.http.failures import BrokenReplyError, HttpError
from evalspec.services.http.hosts import Host
from evalspec.services.http.refusals import describe, is_transient, raise_if_fatal, retry_after
from evalspec.services.http.reply import Reply
from evalspec.services.http.requests import REDIRECTS, build_request, redirected
from evalspec.services.http.transport import Transport
from evalspec.services.pacer import Pacer
from evalspec.services.timing import Timing

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_MOST_REDIRECTS = 5
_FREE_RATE_LIMITS = 20


class HttpClient:
    """Talks to the transport directly: `httpx.AsyncClient` would add cookies and double the CPU time."""

    def __init__(self, run: RunSettings, pacer: Pacer) -> None:
        self._run = run
        self._pacer = pacer
        self._transport = Transport()
        self._hosts: dict[str, Host] = {}

    async def close(self) -> None:
        await self._transport.aclose()

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        content: bytes | str | None = None,
        params: Mapping[str, Any] | None = None,
        repeatable: bool = True,
        timeout: float | None = None,
        is_last: Callable[[Event], bool] | None = None,
        timing: Timing | None = None,
    ) -> Reply:
        """The 2xx reply. Raises `HttpError` for another status, `RowError` for none, or `FatalError`.

        A request that is not `repeatable` is sent again only if it surely had no effect. `is_last` recognises
        the event without which a streamed reply is cut short.
        """
        request = build_request(
            method, url, headers or {}, json, content, params, timeout or self._run.timeout
        )
        name = request.url.netloc.decode()
        host = self._hosts.get(name) or self._hosts.setdefault(name, Host(self._run.concurrency))
        timing = timing or Timing()
        answers_before, successes = host.answers, host.successes
        retries, free_retries = self._run.retries, _FREE_RATE_LIMITS
        attempts, backoff = 0, _FIRST_BACKOFF
        while True:
            queued = monotonic()
            await host.slots.acquire()
            timing.waited += monotonic() - queued
            status, wait, connected = None, 0.0, True
            try:
                await self._pacer.wait(timing)
                sent = monotonic()
                attempts += 1
                timing.attempts += 1
                reply = await self._send(request, name)
                host.answered(status := reply.status)
                if status < 300:
                    reply.check_whole(is_last)
                    return reply
                raise_if_fatal(reply)
                problem, wait = describe(reply), retry_after(reply)
                may_retry = is_transient(status) and (repeatable or status == 429)
            except (httpx.TransportError, BrokenReplyError) as error:
                problem = f"{name} {error}"
                connected = not isinstance(error, httpx.ConnectError)
                may_retry = repeatable or not connected
            finally:
                host.slots.release()

            serves_others = host.successes > successes + (status is not None and status < 300)
            successes = host.successes
            if not may_retry or not retries:
                problem += f" (after {attempts} attempts)" if attempts > 1 else ""
                failure = (
                    HttpError(problem, status, reply.body) if status and status >= 300 else RowError(problem)
                )
                host.gave_up(failure, answers_before, connected=connected)
                raise failure
            # While others get through, a 429 is a queue rather than a failure.
            if status == 429 and serves_others and free_retries:
                free_retries -= 1
            else:
                retries -= 1
            if serves_others:
                backoff = _FIRST_BACKOFF
            await asyncio.sleep(wait + uniform(0, 0.25) * min(wait, 4) if wait else uniform(0.5, 1) * backoff)
            backoff = min(2 * backoff, _LONGEST_BACKOFF)
            timing.waited += monotonic() - sent

    async def _send(self, request: httpx.Request, host: str) -> Reply:
        for _ in range(_MOST_REDIRECTS + 1):
            response = await self._transport.handle_async_request(request)
            headers = {name.decode(): value.decode() for name, value in response.headers.raw}
            body = b"".join(response.stream)  # type: ignore[arg-type]
            reply = Reply(response.status_code, headers, body, host)
            if reply.status not in REDIRECTS:
                return reply
            request = redirected(request, reply)
        raise RowError(f"{host} redirected more than {_MOST_REDIRECTS} times. Check the URL.")
