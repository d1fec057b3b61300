"""The calls that `--settle` saves at the default risk and concurrency, counted by the model's server.

python benchmarks/savings.py [--seeds 100] [--rows 200 1300]
"""

import argparse
import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from harness import held, mock_server, print_header, print_row
from workload import SETTLING_LIMIT, rows_passing, settling_blocks, write_rows, write_suite

from evalspec.compiler import compile_suite
from evalspec.runtime import run

# For each number of rows: how far the agent is from the limit, and the share of the calls that must be saved.
AIMS = {30: (0.1, None), 200: (0.1, 0.4), 1300: (0.1, 0.75), 10_000: (0.05, 0.9)}
CALL_SECONDS = 0.01


def calls_so_far(server: str) -> int:
    connection = HTTPConnection(server.removeprefix("http://"))
    connection.request("GET", "/0/calls")
    calls = int(json.load(connection.getresponse())["calls"])
    connection.close()
    return calls


def saved(server: str, count: int, passing: float, seeds: int) -> tuple[float, int]:
    """The mean share of the calls that was saved, and how many verdicts were wrong."""
    shares, wrong = [], 0
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_rows(folder, rows_passing(count, passing))
        for seed in range(seeds):
            suite = write_suite(folder, **settling_blocks(folder, f"{server}/{CALL_SECONDS}", seed))
            before = calls_so_far(server)
            report = run(compile_suite(suite), settle=True, store=folder / "store")
            shares.append(1 - (calls_so_far(server) - before) / count)
            wrong += report.verdict != ("passed" if passing >= SETTLING_LIMIT else "failed")
    return mean(shares), wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--rows", type=int, nargs="+", choices=AIMS, default=list(AIMS))
    options = parser.parse_args()
    print_header("Rows", "From the limit", "Saved above it", "Saved below it", "Wrong verdicts", "Must save")
    missed = 0
    with mock_server() as server:
        for count in options.rows:
            distance, aim = AIMS[count]
            above, wrong_above = saved(server, count, SETTLING_LIMIT + distance, options.seeds)
            below, wrong_below = saved(server, count, SETTLING_LIMIT - distance, options.seeds)
            is_met = aim is None or min(above, below) >= aim
            missed += not is_met
            print_row(
                f"{count:,}",
                f"{100 * distance:g} points",
                f"{above:.0%}",
                f"{below:.0%}",
                f"{wrong_above + wrong_below} of {2 * options.seeds}",
                "" if aim is None else f"{aim:.0%}: {held(is_met)}",
            )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
