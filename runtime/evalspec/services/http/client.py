"""Sends a request until it succeeds, or until trying again makes no sense."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from random import uniform
from time import monotonic
from typing import Any

from evalspec.errors import RowError
from evalspec.plan import RunSettings
from evalspec.services.http.events import Event
from evalspec.services.http.failures import BrokenReplyError, HttpError, UnreachableError
from evalspec.services.http.health import Health
from evalspec.services.http.refusals import Refusal, read_refusal
from evalspec.services.http.reply import Reply
from evalspec.services.http.requests import REDIRECTS, Request, build_request, redirected
from evalspec.services.http.throttle import Throttles
from evalspec.services.http.transport import Transport
from evalspec.services.http.waits import read_quota
from evalspec.services.pacer import Pacer
from evalspec.services.timing import Timing

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_MOST_REDIRECTS = 5
# A call that is refused this often while others get through is itself what the service refuses.
_MOST_TIMES_OVERTAKEN = 20


class HttpClient:
    def __init__(
        self,
        run: RunSettings,
        pacer: Pacer,
        *,
        throttles: Throttles | None = None,
        variables: Mapping[str, str] = os.environ,
    ) -> None:
        """`variables` holds the proxy and certificate settings."""
        self._run = run
        self._pacer = pacer
        self._throttles = throttles or Throttles()
        self._transport = Transport(variables)
        self._health: dict[tuple[str, str], Health] = defaultdict(Health)

    async def close(self) -> None:
        await self._transport.close()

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
        the event that ends a streamed reply. `timing` is given for a row's calls.
        """
        request = build_request(method, url, headers or {}, json, content, params)
        model = str(json.get("model", "")) if isinstance(json, dict) else ""
        throttle = self._throttles.of(request.host, model)
        # Looking things up says nothing about how the rows' calls fare.
        health = self._health[request.host, model if timing else "lookups"]
        if timing:
            health.begin(timing)
        timing = timing or Timing()
        answers_before, successes = health.answers, health.successes
        attempts = retries = overtaken = 0
        backoff, owes_a_call = _FIRST_BACKOFF, False
        while True:
            queued = monotonic()
            turn = await throttle.enter()
            try:
                timing.waited += monotonic() - queued
                await self._pacer.wait(timing)
                if owes_a_call:
                    timing.pay_again()
                sent = monotonic()
                attempts += 1
                timing.attempts += 1
                outcome = await self._attempt(request, timeout or self._run.timeout, is_last, bool(model))
                if isinstance(outcome, Reply):
                    health.note(None)
                    throttle.accepted(turn, read_quota(outcome))
                    timing.waited += outcome.lingered
                    return outcome
                refusal = outcome
                health.note(refusal)
                will_pass = refusal.is_limit and throttle.refused(turn, refusal, attempts)
            finally:
                throttle.leave(turn)

            serves_others, successes = health.successes > successes, health.successes
            overtaken += will_pass and serves_others
            is_queueing = will_pass and self._run.retries > 0 and overtaken <= _MOST_TIMES_OVERTAKEN
            retries += not is_queueing
            if retries > self._run.retries or not _may_repeat(refusal, repeatable):
                refusal.message += f" (after {attempts} attempts)" if attempts > 1 else ""
                health.gave_up(timing, refusal, answers_before)
                if refusal.status is None:
                    raise RowError(refusal.message)
                raise HttpError(refusal.message, refusal.status, refusal.body)
            owes_a_call = refusal.had_effect
            if refusal.wait or is_queueing:
                await asyncio.sleep(refusal.wait)
            else:
                backoff = _FIRST_BACKOFF if serves_others else backoff
                await asyncio.sleep(uniform(0.5, 1) * backoff)
                backoff = min(2 * backoff, _LONGEST_BACKOFF)
            timing.waited += monotonic() - sent

    async def _attempt(
        self, request: Request, seconds: float, is_last: Callable[[Event], bool] | None, to_model: bool
    ) -> Reply | Refusal:
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                reply = await self._transport.send(request, seconds, is_last)
                if reply.status not in REDIRECTS:
                    if reply.status < 300:
                        reply.check_whole(is_last)
                    return read_refusal(reply, from_model=to_model) or reply
                request = redirected(request, reply)
        except BrokenReplyError as error:
            return Refusal(f"{request.host} {error}", had_effect=not isinstance(error, UnreachableError))
        raise RowError(f"{request.host} redirected more than {_MOST_REDIRECTS} times. Check the URL.")


def _may_repeat(refusal: Refusal, repeatable: bool) -> bool:
    # A gateway may answer 408 or 503 after it has passed the request on.
    surely_undone = not refusal.had_effect and refusal.status in (None, 429)
    return refusal.is_transient and (repeatable or surely_undone)
