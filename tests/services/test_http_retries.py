import asyncio
import threading
import time
from email.utils import formatdate

import pytest

from evalspec.errors import FatalError, RowError
from evalspec.services.http import HttpError
from evalspec.services.timing import Timing
from support.server import Reply, Server
from support.wire import CUT_BODY, RESET, fetch, in_turn, refusing_url, stall, until_close, with_client

SOON = {"retry-after-ms": "1"}
FILTERED = Reply({"error": {"code": "content_filter", "message": "The prompt was filtered."}}, 400)
BAD_TOOL_CALL = Reply({"error": {"code": "tool_use_failed", "failed_generation": "<f"}}, 400)


def timed(url, **options):
    async def work(client):
        spent = Timing()
        return await client.request("POST", url, timing=spent, **options), spent

    return with_client(work)


def outcomes(url, count, *, workers=1, **settings):
    """The status or the error of each of `count` requests, up to the first that stops the run."""
    results = []
    numbers = iter(range(count))

    async def worker(client):
        for number in numbers:
            try:
                results.append((await client.request("POST", url, json=number, timing=Timing())).status)
            except (RowError, FatalError) as error:
                results.append(error)
                if isinstance(error, FatalError):
                    return

    with_client(lambda client: asyncio.gather(*(worker(client) for _ in range(workers))), **settings)
    return results


@pytest.mark.parametrize(
    "failure",
    [
        *(Reply(status=status, headers=SOON) for status in (408, 429, 500, 503, 529)),
        RESET,
        CUT_BODY,
        until_close(b'{"ok": tr', "application/json"),
        stall(3),
    ],
)
def test_a_passing_failure_is_retried(failure):
    with Server(in_turn(failure, {"ok": True})) as server:
        reply, spent = timed(server.url, timeout=1)
    assert (reply.json(), spent.attempts) == ({"ok": True}, 2)
    assert spent.waited > 0


def test_the_timeout_covers_a_body_that_trickles():
    def trickle():
        yield b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n"
        for _ in range(100):
            time.sleep(0.05)
            yield b" "

    with (
        Server(lambda request: Reply(raw=trickle())) as server,
        pytest.raises(RowError, match=r"within 0\.3 s"),
    ):
        fetch(server.url, timeout=0.3)


def test_retries_run_out():
    with (
        Server(lambda request: Reply(b"busy", 429, SOON)) as server,
        pytest.raises(HttpError, match=r"answered 429: busy \(after 3 attempts\)"),
    ):
        with_client(lambda client: client.request("POST", server.url), retries=2, patience=0)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": "1"},
        lambda: {"Retry-After": "9999", "retry-after-ms": "1000"},
        lambda: {"Retry-After": formatdate(time.time() + 2, usegmt=True)},
    ],
)
def test_retry_after_is_honoured(headers):
    def answer(request):
        # A date counts from when it is written.
        return Reply(status=429, headers=headers()) if len(server.requests) == 1 else {}

    with Server(answer) as server:
        _, spent = timed(server.url)
    assert spent.waited >= 1


@pytest.mark.parametrize("value", ["soon", "-1", "nan", "Sat, 99 Foo 2020 00:00:00 GMT"])
def test_an_unreadable_retry_after_is_ignored(value):
    with Server(in_turn(Reply(status=429, headers={"Retry-After": value}), {})) as server:
        assert fetch(server.url, retries=1).status == 200


@pytest.mark.parametrize(
    ("failure", "requests"), [(RESET, 1), (Reply(status=500), 1), (Reply(b"", 429, SOON), 3)]
)
def test_an_unrepeatable_request_is_resent_only_if_it_had_no_effect(failure, requests):
    with Server(lambda request: failure) as server, pytest.raises(RowError):
        with_client(
            lambda client: client.request("POST", server.url, repeatable=False), retries=2, patience=0
        )
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Reply(status=401), "Check the key"),
        (Reply(status=402), "is spent"),
        (Reply({"error": {"code": "insufficient_quota"}}, 429), "is spent"),
        (Reply({"code": "cost_budget_exceeded"}, 429), "is spent"),
        (Reply({"error": {"code": "token_budget_exceeded"}}, 429), "is spent"),
        (Reply(status=429, headers={"Retry-After": "86400"}), "86,400 s"),
    ],
)
def test_a_hopeless_reply_stops_the_run_at_once(reply, remedy):
    with Server(lambda request: reply) as server, pytest.raises(FatalError, match=remedy):
        fetch(server.url, retries=3)
    assert len(server.requests) == 1


def test_a_host_that_was_never_reached_stops_the_run():
    with refusing_url() as url, pytest.raises(FatalError, match=r"could not be reached.*after 2 attempts"):
        fetch(url, retries=1, repeatable=False)


@pytest.mark.parametrize(
    ("replies", "calls"),
    [
        ([RESET], 5),
        ([{}, RESET], 21),
        ([{}, Reply(status=503)], 21),
        *(([Reply(status=status)], 13) for status in (400, 403, 404, 422, 500)),
    ],
)
def test_a_host_that_keeps_failing_stops_the_run(replies, calls):
    with Server(in_turn(*replies)) as server:
        results = outcomes(server.url, 50, retries=0, patience=0)
    assert len(results) == calls
    assert isinstance(results[-1], FatalError)


@pytest.mark.parametrize(
    "replies",
    [[{}, Reply(status=403)], [{}, Reply(status=500)], [{}, RESET, RESET] * 20, [FILTERED], [BAD_TOOL_CALL]],
)
def test_failures_of_single_rows_do_not(replies):
    with Server(in_turn(*replies)) as server:
        results = outcomes(server.url, 50, retries=0)
    assert len(results) == 50
    assert not any(isinstance(result, FatalError) for result in results)


def test_concurrency_backs_off_under_429_and_recovers():
    lock = threading.Lock()
    active, refused, crowds = [], [], []
    overrun, crowded = threading.Event(), threading.Event()

    def answer(request):
        with lock:
            if len(crowds) < 150 and len(active) >= 3:
                refused.append(request)
                overrun.set()
                return Reply(status=429, headers=SOON)
            active.append(request)
            crowds.append(len(active))
            late = len(crowds) > 250
            if late and len(active) > 6:
                crowded.set()
        # Replies wait for the overlap, which a slow client would not reach within the sleep.
        if not (awaited := crowded if late else overrun).wait(30):
            awaited.set()
        time.sleep(0.02)
        with lock:
            active.pop()
        return {}

    with Server(answer) as server:
        results = outcomes(server.url, 350, workers=16, retries=3)
    assert results == [200] * 350
    assert 0 < len(refused) < 75
    assert max(crowds[-100:]) > 6


def test_retries_keep_to_the_rate_limit():
    started = time.monotonic()
    with Server(in_turn(*[Reply(b"", 500, SOON)] * 3, {})) as server:
        assert outcomes(server.url, 1, rate_limit=600) == [200]
    assert time.monotonic() - started >= 0.3
