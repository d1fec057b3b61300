"""Providers' limits, over real connections and on a clock that skips the waiting."""

import asyncio
import runpy

import pytest

from evalspec.errors import FatalError
from evalspec.plan import RunSettings
from evalspec.services.http import HttpClient, Throttles
from evalspec.services.pacer import Pacer
from evalspec.services.timing import Timing
from support.project import REPOSITORY
from support.skipping_clock import run_skipping

_SERVICE = runpy.run_path(str(REPOSITORY / "benchmarks" / "limited_service.py"))
Limit, LimitedService, best_time = (_SERVICE[name] for name in ("Limit", "LimitedService", "best_time"))


def call(service, count, *, clients=1):
    """Makes `count` calls with each client, at the default settings. Any that fails raises."""

    async def work(client, numbers):
        for _ in numbers:
            await client.request("POST", service.url, json={}, timing=Timing())

    async def main():
        throttles, run = Throttles(), RunSettings()
        made = [
            (HttpClient(run, Pacer(None), throttles=throttles), iter(range(count))) for _ in range(clients)
        ]
        async with service.running():
            try:
                await asyncio.gather(*(work(*each) for each in made for _ in range(run.concurrency)))
            finally:
                for client, _ in made:
                    await client.close()

    run_skipping(main())
    return service


@pytest.mark.parametrize("says", ["nothing", "body", "Retry-After", "headers"])
@pytest.mark.parametrize("kind", ["fixed", "sliding", "bucket"])
@pytest.mark.parametrize(
    ("requests", "seconds", "latency", "calls"), [(100, 60, 0.1, 250), (60, 60, 3, 200), (30, 3, 0.05, 150)]
)
def test_a_limit_of_requests_costs_little_more_than_it_must(kind, says, requests, seconds, latency, calls):
    limit = Limit(kind, requests, seconds, says, latency=latency)
    service = call(LimitedService(limit), calls)
    assert service.requests - service.refused == calls
    assert service.refused < service.requests / 5
    assert 1 <= service.seconds / best_time(limit, calls, 8) < 1.2


@pytest.mark.parametrize(
    ("status", "says"), [(429, "Retry-After"), (429, "nothing"), (503, "nothing"), (529, "nothing")]
)
@pytest.mark.parametrize(
    ("requests", "latency", "calls"), [(1, 0.1, 60), (2, 0.1, 60), (2, 5, 60), (5, 0.5, 200)]
)
def test_so_does_a_limit_of_calls_in_flight(status, says, requests, latency, calls):
    limit = Limit("in flight", requests, says=says, status=status, latency=latency)
    service = call(LimitedService(limit), calls)
    assert 0 < service.refused < service.requests / 5
    assert service.seconds / best_time(limit, calls, 8) < 1.2


def test_headers_spare_a_token_bucket_every_refusal():
    assert call(LimitedService(Limit("bucket", 50, says="headers")), 150).refused == 0


def test_clients_that_share_throttles_share_the_limit():
    limit = Limit("in flight", 2, status=529)
    service = call(LimitedService(limit), 60, clients=3)
    assert service.refused < service.requests / 5
    assert service.seconds / best_time(limit, 180, 24) < 1.2


def refusing(status, when):
    """A service with no limit, which refuses whenever `when(seconds)` holds."""
    service = LimitedService(Limit("fixed", 1, status=status, latency=1))
    service.ledger.state = lambda now: (not when(now), 0, 0)
    return service


@pytest.mark.parametrize(("status", "says"), [(429, "nothing"), (429, "Retry-After"), (529, "nothing")])
@pytest.mark.parametrize("percent", [6, 15, 30])
def test_refusals_by_chance_do_not_slow_the_run(status, says, percent):
    limit = Limit("chance", percent, says=says, status=status, latency=0.5)
    service = call(LimitedService(limit), 300)
    assert service.refused / service.requests == pytest.approx(percent / 100, abs=0.05)
    assert service.seconds / best_time(limit, 300, 8) < 1.2


def test_a_limit_is_still_learnt_after_a_spell_of_chance():
    service = LimitedService(Limit("in flight", 2, status=529, latency=0.5))
    limited, overloaded = service.ledger.state, LimitedService(Limit("chance", 15)).ledger.state
    service.ledger.state = lambda now: overloaded(now) if now < 10 else limited(now)
    assert call(service, 500).refused < service.requests / 5


@pytest.mark.parametrize("kind", ["fixed", "sliding"])
def test_five_requests_a_second_are_kept_to(kind):
    limit = Limit(kind, 5, 1)
    service = call(LimitedService(limit), 100)
    assert service.refused < service.requests / 5
    assert service.seconds / best_time(limit, 100, 8) < 1.2


def test_the_crowd_returns_after_a_wait_that_every_call_was_told_while_answers_still_came():
    limit = Limit("sliding", 100, says="Retry-After", latency=1, refusal_latency=1.2)
    assert call(LimitedService(limit), 150).seconds / best_time(limit, 150, 8) < 1.2


def test_a_minute_that_was_spent_before_the_run_is_waited_out():
    assert 60 < call(refusing(429, lambda now: now < 60), 8).seconds < 70


@pytest.mark.parametrize(("status", "seconds"), [(429, 60), (503, 15), (529, 15)])
def test_the_pace_returns_after_an_outage(status, seconds):
    service = call(refusing(status, lambda now: 10 < now < 10 + seconds), 800)
    assert service.seconds < 2 * (800 / 8 + seconds)


@pytest.mark.parametrize(("status", "most_seconds"), [(429, 75), (503, 20)])
def test_a_service_that_never_relents_stops_the_run(status, most_seconds):
    service = refusing(status, lambda now: True)

    async def main():
        client = HttpClient(RunSettings(), Pacer(None))
        async with service.running():
            calls = [client.request("POST", service.url, timing=Timing()) for _ in range(8)]
            errors = await asyncio.gather(*calls, return_exceptions=True)
            await client.close()
        return errors

    assert any(isinstance(error, FatalError) for error in run_skipping(main()))
    assert service.requests < 60
    assert service.seconds < most_seconds
