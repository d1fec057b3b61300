"""Runs with default settings under providers' limits, beside the best time that each limit allows.

python benchmarks/limits.py DIR
"""

import asyncio
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import held, isolated, measure, print_header, print_machine, print_row
from limited_service import Limit, LimitedService, best_time
from workload import chat_target, rows, write_rows, write_suite

DEFAULT_CONCURRENCY = 8
MOST_RATIO = 1.2
MOST_REFUSED = 0.2
# The runs mostly wait, so they overlap. Only their starts, which take the CPU, are kept apart.
START_GAP_SECONDS = 2
KINDS = {"fixed": "fixed window", "sliding": "sliding window", "bucket": "token bucket"}
JOBS = [
    (Limit("fixed", 100), 150),
    (Limit("fixed", 100, says="body"), 150),
    (Limit("fixed", 100, says="headers"), 150),
    (Limit("sliding", 100, latency=1), 150),
    (Limit("sliding", 100, says="Retry-After", latency=1), 150),
    (Limit("bucket", 100), 200),
    (Limit("bucket", 100, says="Retry-After"), 200),
    (Limit("bucket", 100, says="headers"), 200),
    (Limit("fixed", 30, 5), 200),
    (Limit("sliding", 10, 1, says="Retry-After"), 200),
    (Limit("in flight", 2, status=529, latency=0.5), 60),
    (Limit("in flight", 2, status=503, latency=0.5), 60),
    (Limit("in flight", 4, says="Retry-After", latency=0.5), 200),
    (Limit("sliding", 5, 1), 100),
    (Limit("chance", 6, latency=0.5), 400),
    (Limit("chance", 15, status=529, latency=0.5), 400),
    (Limit("chance", 30, latency=0.5), 400),
    (Limit("chance", 30, says="Retry-After", latency=0.5), 400),
]


async def run_job(limit: Limit, calls: int, command: Path, folder: Path, delay: float) -> list[str]:
    await asyncio.sleep(delay)
    service = LimitedService(limit)
    async with service.running():
        write_rows(folder, rows(calls, answers=False))
        scorers = {"answers": {"type": "expr", "assert": 'output.answer == "ok"'}}
        suite = write_suite(folder, target=chat_target(service.url), scorers=scorers)
        taken = await asyncio.to_thread(measure, [command, "run", suite.name], folder)
    best = best_time(limit, calls, DEFAULT_CONCURRENCY)
    ratio, refused = taken.seconds / best, service.refused / service.requests
    unavoidable = limit.requests / 100 if limit.kind == "chance" else 0
    return [
        describe(limit),
        f"{limit.status}, {limit.says}",
        f"{calls} of {limit.latency:g} s",
        f"{best:.1f} s",
        f"{taken.seconds:.1f} s",
        f"{ratio:.2f}x",
        f"{refused:.0%}",
        held(ratio <= MOST_RATIO and refused - unavoidable < MOST_REFUSED),
    ]


def describe(limit: Limit) -> str:
    if limit.kind == "chance":
        return f"{limit.requests}% refused at random"
    if limit.kind == "in flight":
        return f"{limit.requests} in flight"
    return f"{limit.requests} in {limit.seconds:g} s, {KINDS[limit.kind]}"


async def run_jobs(command: Path, scratch: Path) -> list[list[str]]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(JOBS)))
    runs = [
        run_job(limit, calls, command, scratch / str(number), number * START_GAP_SECONDS)
        for number, (limit, calls) in enumerate(JOBS)
    ]
    return await asyncio.gather(*runs)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("installed", type=lambda text: Path(text).resolve(), help="install.py's folder")
    installed = parser.parse_args().installed
    with isolated() as scratch:
        table = asyncio.run(run_jobs(installed / "evalspec/bin/evalspec", scratch))
    print_header(
        "Limit", "Status, and what tells the wait", "Calls", "Best time", "Time", "Ratio", "Refused", "Goal"
    )
    for cells in table:
        print_row(*cells)
    print_machine()


if __name__ == "__main__":
    main()
