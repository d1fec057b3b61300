"""Every command and kind at one size and at ten times that, to show what is slow or grows too fast.

python benchmarks/wide.py DIR                    # all cases
python benchmarks/wide.py DIR 'scorer-*' merge   # some, by name or pattern
"""

import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from cases import COMMAND_CASES
from file_formats import FILE_CASES
from harness import (
    BenchmarkError,
    Measurement,
    duration,
    isolated,
    measure,
    middle,
    mock_server,
    option_parser,
    print_header,
    print_machine,
    print_row,
)
from kinds import KIND_CASES
from wide_project import Case, Project

CASES = COMMAND_CASES | FILE_CASES | KIND_CASES
# With no start-up cost at all, linear work takes 10 times as long.
TOO_STEEP = 13


def time_once(case: Case, project: Project) -> Measurement:
    project.folder.mkdir()
    try:
        taken = measure(case.prepare(project), project.folder, exits=case.exits, cap=120, env=project.env)
        if not taken.capped and case.says not in (project.folder / "output.txt").read_text(errors="replace"):
            raise BenchmarkError(
                f"the command did not print `{case.says}`, so it did other work than is meant"
            )
    finally:
        shutil.rmtree(project.folder)
    return taken


def time_case(case: Case, project: Project, rounds: int) -> Measurement:
    """Each round is prepared anew, since a command may change what the next would find."""
    return middle([time_once(case, project) for _ in range(rounds)])


def print_case(name: str, case: Case, small: Measurement, large: Measurement) -> None:
    size, growth = f"{case.size:,} {case.unit}", large.seconds / small.seconds
    each = (large.cpu_seconds - small.cpu_seconds) / (9 * case.size) * 1e6
    steep = f"**{growth:.1f}x**" if growth > TOO_STEEP else f"{growth:.1f}x"
    details = ["", "", ""] if large.capped else [steep, f"{each:,.0f} µs", f"{large.megabytes:.0f} MB"]
    print_row(f"`{name}`", size, duration(small), duration(large), *details)


def main() -> None:
    parser = option_parser(f"{__doc__}\nCases: {' '.join(CASES)}", rounds=1)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="CASE")
    options = parser.parse_intermixed_args()
    for pattern in options.patterns:
        if not any(fnmatch(name, pattern) for name in CASES):
            parser.error(f"no case matches {pattern}. --help lists them.")
    programs: Path = options.installed / "evalspec/bin"
    broken = []
    with isolated() as scratch, mock_server() as server:
        print_header("Case", "Size", "Time", "At 10x the size", "Growth", "CPU for one more", "Peak memory")
        for name, case in CASES.items():
            if not any(fnmatch(name, pattern) for pattern in options.patterns):
                continue
            projects = [Project(programs, scratch / name, case.size * n, f"{server}/0") for n in (1, 10)]
            try:
                print_case(name, case, *(time_case(case, project, options.rounds) for project in projects))
            except BenchmarkError as error:
                print_row(f"`{name}`", "**broken**", *[""] * 5)
                broken.append(f"{name}: {error}")
    print_machine()
    sys.exit("\n".join(broken) or 0)


if __name__ == "__main__":
    main()
