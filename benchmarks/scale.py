"""Many calls in flight, long answers, many rows, and a second Dask worker.

python benchmarks/scale.py DIR [--jobs calls answers rows cores dask] [--rounds 1]
"""

import json
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from time import sleep
from typing import NamedTuple

from harness import (
    BenchmarkError,
    Measurement,
    background,
    duration,
    held,
    isolated,
    measure,
    middle,
    mock_server,
    option_parser,
    print_header,
    print_machine,
    print_row,
)
from workload import chat_target, rows, write_rows, write_suite


class Bench(NamedTuple):
    programs: Path
    folder: Path
    rounds: int

    def run(self, *options: str, on_core: int | None = None) -> Measurement:
        """Exit 0 is required, and means that every row got every score."""
        taken = []
        for _ in range(self.rounds):
            command = [*pinned(on_core), str(self.programs / "evalspec"), "run", "suite.yaml", *options]
            taken.append(measure(command, self.folder))
            shutil.rmtree(self.folder / ".evalspec")
        return middle(taken)


def pinned(core: int | None) -> list[str]:
    return [] if core is None else ["taskset", "--cpu-list", str(core)]


def show(title: str, result: Measurement, finding: str = "", goal: str = "", met: bool = False) -> None:
    verdict = f"{goal}: {held(met and not result.capped)}" if goal else ""
    print_row(title, duration(result), f"{result.megabytes:.0f} MB", finding, verdict)


def six_variants(bench: Bench) -> None:
    write_rows(bench.folder, rows(200))
    variants = {f"model{number}": {"target": {"model": f"model{number}"}} for number in range(6)}
    with mock_server() as server:
        write_suite(bench.folder, target=chat_target(f"{server}/0.1"), variants=variants)
        one, six = bench.run("--variant", "model0"), bench.run()
    ratio = six.seconds / one.seconds
    show("200 calls of 0.1 s, 8 in flight, one variant", one)
    show("The same, six variants", six, f"{ratio:.2f}x the time", "At most 1.3x", ratio <= 1.3)


def slow_calls(bench: Bench) -> None:
    write_rows(bench.folder, rows(10_000))
    with mock_server() as server:
        targets = {
            "`openai`": chat_target(f"{server}/1"),
            "sync `python`": {"type": "python", "function": "user_code.py:answer_in_a_second"},
        }
        for name, target in targets.items():
            write_suite(bench.folder, target=target)
            result = bench.run("--concurrency", "500")
            ratio = result.seconds / 20
            title = f"10,000 calls of 1 s, 500 in flight, {name} target"
            show(title, result, f"{ratio:.2f}x the ideal 20 s", "At most 1.1x", ratio <= 1.1)


def long_answers(bench: Bench) -> None:
    write_rows(bench.folder, rows(5000))
    write_suite(bench.folder, target={"type": "python", "function": "user_code.py:answer_at_length"})
    result = bench.run()
    show("5,000 answers of 100 kB, `python` target", result, "", "Under 200 MB", result.megabytes < 200)

    long_rows = (row | {"answer": (row["answer"] * 2000)[:100_000]} for row in rows(5000))
    write_rows(bench.folder, long_rows)
    write_suite(bench.folder)
    result = bench.run()
    show("5,000 answers of 100 kB, recorded", result, "", "Under 200 MB", result.megabytes < 200)


def many_rows(bench: Bench) -> None:
    def run(count: int) -> Measurement:
        write_rows(bench.folder, rows(count))
        write_suite(bench.folder)
        return bench.run()

    show("100,000 recorded rows", small := run(100_000))
    large = run(1_000_000)
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    growth = f"{time:.1f}x the time, {memory:.1f}x the memory"
    show("1,000,000 recorded rows", large, growth, "At most 12x and 5x", time <= 12 and memory <= 5)


def read_address(file: Path) -> str:
    for _ in range(600):
        with suppress(FileNotFoundError, ValueError):
            return str(json.loads(file.read_text())["address"])
        sleep(0.1)
    raise BenchmarkError("the Dask scheduler did not start")


def write_heavy_suite(bench: Bench) -> None:
    write_rows(bench.folder, rows(600))
    write_suite(bench.folder, scorers={"heavy": {"type": "python", "function": "user_code.py:heavy"}})


def second_core(bench: Bench) -> None:
    write_heavy_suite(bench)
    # They take turns, since the machine's speed drifts by more than this goal allows for.
    once = bench._replace(rounds=1)
    turns = [(once.run(on_core=0), once.run()) for _ in range(bench.rounds)]
    one, two = map(middle, zip(*turns, strict=True))
    ratio = one.seconds / two.seconds
    show("600 rows, CPU-heavy scorer, one core", one)
    show("The same, two cores", two, f"{ratio:.2f}x as fast", "At least 1.7x", ratio >= 1.7)


def second_worker(bench: Bench) -> None:
    write_heavy_suite(bench)
    # Started apart from the suite, so that its files have to be shipped.
    (away := bench.folder.parent / "cluster").mkdir()
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    wait = "import sys, distributed; distributed.Client(sys.argv[1]).wait_for_workers(int(sys.argv[2]), 60)"
    with ExitStack() as processes:

        def start(*arguments: str, on_core: int | None = None) -> None:
            command = [*pinned(on_core), str(bench.programs / "dask"), *arguments, *loopback]
            processes.enter_context(background(command, away))

        def run_with_another_worker(count: int) -> Measurement:
            # A core each stands for a machine each: one worker would otherwise use both.
            start("worker", address, "--no-nanny", "--nthreads", "1", on_core=count - 1)
            measure([bench.programs / "python", "-c", wait, address, str(count)], away)
            return bench.run("--dask", address)

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = read_address(away / "scheduler.json")
        show("600 rows, CPU-heavy scorer, one Dask worker", one := run_with_another_worker(1))
        two = run_with_another_worker(2)
    ratio = one.seconds / two.seconds
    show("The same, two workers", two, f"{ratio:.2f}x as fast", "At least 1.6x", ratio >= 1.6)


JOBS: dict[str, Callable[[Bench], None]] = {
    "calls": slow_calls,
    "variants": six_variants,
    "answers": long_answers,
    "rows": many_rows,
    "cores": second_core,
    "dask": second_worker,
}


def main() -> None:
    parser = option_parser(__doc__, rounds=1)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    with isolated() as scratch:
        print_header("Job", "Time", "Peak memory", "Result", "Goal")
        for name in options.jobs:
            JOBS[name](Bench(options.installed / "evalspec/bin", scratch / name, options.rounds))
            shutil.rmtree(scratch / name)
    print_machine()


if __name__ == "__main__":
    main()
