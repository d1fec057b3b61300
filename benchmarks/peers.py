"""The same jobs in evalspec and its peers, as whole processes, taking turns.

python benchmarks/peers.py DIR [--jobs small large] [--peers evaluatorq] [--rounds 5]
"""

import shutil
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from harness import (
    BenchmarkError,
    Measurement,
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
from programs.checks import CHECKS
from sides import OURS, PEERS, SETTLING, Scores, Side, Work, version
from workload import SETTLING_LIMIT, answer_to, rows, rows_passing, write_rows

SLOW_SECONDS = 20
WORKER_GOALS = (3, 5)
WAITING_GOALS = (2, 5)
SEEDS_PER_ROUND = 5


class Job(NamedTuple):
    title: str
    rows: int
    must_reach: float
    aim: float
    peers: tuple[str, ...] = tuple(PEERS)
    ours: tuple[str, ...] = ("expr",)
    call_seconds: float | None = None
    in_flight: int = 0
    api: str = "chat"


JOBS = {
    "small": Job("29 recorded rows", 29, 3, 6),
    "large": Job("10,000 recorded rows", 10_000, 6, 12, ours=tuple(OURS)),
    **{
        api: Job(
            f"2,000 {name} calls of 100 ms, 200 in flight",
            2000,
            2.5,
            5,
            call_seconds=0.1,
            in_flight=200,
            api=api,
        )
        for api, name in {"chat": "chat", "responses": "Responses", "anthropic": "Anthropic"}.items()
    },
    "verdict": Job(
        "The verdict on 10,000 rows, 5 points above the limit: calls of 200 ms, 50 in flight. "
        "evalspec settles at a risk of 1%; the peers make every call and take no risk",
        10_000,
        10,
        10,
        call_seconds=0.2,
        in_flight=50,
    ),
    "validate": Job("`validate`, one suite", 29, 5, 8, peers=("promptfoo",)),
    "memory": Job("Memory, 100,000 recorded rows", 100_000, 150, 80, peers=("evaluatorq", "pydantic-evals")),
}


def check_scores(name: str, found: Scores, expected: Scores) -> None:
    if wrong := sorted(key for key in found.keys() | expected.keys() if found.get(key) != expected.get(key)):
        row = wrong[0]
        raise BenchmarkError(
            f"{name} differs on {len(wrong)} rows. {row} got {found.get(row)}, not {expected.get(row)}."
        )


def run_job(name: str, options: Namespace, scratch: Path, server: str) -> dict[str, Measurement]:
    job = JOBS[name]
    url = f"{server}/{job.call_seconds}" if job.call_seconds else None
    settles = name == "verdict"
    records = (
        rows_passing(job.rows, SETTLING_LIMIT + 0.05) if settles else list(rows(job.rows, answers=not url))
    )
    answers = (answer_to(row["message"]) for row in records)
    expected = {
        row["id"]: {scorer: check(row, answer) for scorer, check in CHECKS.items()}
        for row, answer in zip(records, answers, strict=True)
    }

    def run_once(label: str, side: Side, seed: int) -> Measurement:
        home = options.installed / side.package
        work = Work(home, scratch / "work", url, name == "validate", job.in_flight, seed, job.api)
        write_rows(work.folder, records)
        measurement = measure(side.prepare(work), work.folder, exits=side.exits, cap=options.cap)
        if not (work.validate or measurement.capped):
            found = side.scores(work)
            check_scores(
                label, found, {key: expected[key] for key in found} if side is SETTLING else expected
            )
        shutil.rmtree(work.folder)
        cpu = f"{measurement.cpu_seconds:.2f} s of CPU"
        print(f"{name}, {label}: {duration(measurement)}, {cpu}", file=sys.stderr)
        return measurement

    sides = {label: SETTLING if settles else OURS[label] for label in job.ours}
    sides |= {label: PEERS[label] for label in job.peers if label in options.peers}
    taken: dict[str, list[Measurement]] = {label: [] for label in sides}
    # The time to a settled verdict depends on the order, so its median takes more rounds.
    for seed in range({"memory": 1, "verdict": SEEDS_PER_ROUND * options.rounds}.get(name, options.rounds)):
        for label, side in sides.items():
            if label in OURS or all(earlier.seconds < SLOW_SECONDS for earlier in taken[label]):
                taken[label].append(run_once(label, side, seed))
    return {label: middle(measurements) for label, measurements in taken.items()}


def print_job(name: str, results: dict[str, Measurement], peers: list[str]) -> None:
    job = JOBS[name]

    def cell(label: str) -> str:
        if (result := results.get(label)) is None:
            return ""
        return f"{result.megabytes:.0f} MB" if name == "memory" and not result.capped else duration(result)

    finished = [results[peer] for peer in peers if peer in results and not results[peer].capped]
    for label in job.ours:
        ours, ratio, goals = results[label], 0.0, (job.must_reach, job.aim)
        if label != "expr":
            goals = WAITING_GOALS if "waits" in label else WORKER_GOALS
        if name == "memory":
            verdicts = [f"{goal:g} MB: {held(0 < ours.megabytes <= goal)}" for goal in goals]
            if finished and not ours.capped:
                ratio = min(peer.megabytes for peer in finished) / ours.megabytes
        else:
            if finished and not ours.capped:
                ratio = min(peer.seconds for peer in finished) / ours.seconds
            verdicts = [f"{goal:g}x: {held(ratio >= goal)}" if finished else "" for goal in goals]
        title = job.title if label == "expr" else f"The same with {label}"
        print_row(title, cell(label), *map(cell, peers), f"{ratio:.1f}x" if ratio else "", *verdicts)


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--cap", type=float, default=120, help="seconds before a run is stopped (default 120)"
    )
    options = parser.parse_args()
    with isolated() as scratch, mock_server() as server:
        versions = [f"{name} {version(options.installed, name)}" for name in ("evalspec", *options.peers)]
        results = {name: run_job(name, options, scratch, server) for name in options.jobs}
    print_header("Job", "evalspec", *options.peers, "Against the best peer", "Must reach", "Aim")
    for name, measurements in results.items():
        print_job(name, measurements, options.peers)
    print_machine()
    print(f"{', '.join(versions)}.")
    print(
        f"Medians of {options.rounds}; one run for memory, and for a peer that takes over {SLOW_SECONDS} s."
    )
    print(f"The verdict's time is the median of {SEEDS_PER_ROUND * options.rounds} seeds.")
    print("Every run that finished gave the same scores on every row that it ran.")


if __name__ == "__main__":
    main()
