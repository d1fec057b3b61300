"""Runs and measures whole processes, cut off from the network and from the caller's keys."""

import argparse
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Timer
from time import perf_counter
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
Command = Sequence[str | Path]

ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "DO_NOT_TRACK": "1",
    "ORQ_DISABLE_TRACING": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "BENCHMARK_ISOLATED": "1",
}


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    capped: bool = False
    """It was stopped at the time cap, so `seconds` is a lower bound and the rest is unknown."""


class BenchmarkError(Exception):
    pass


def option_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("installed", type=lambda text: Path(text).resolve(), help="install.py's folder")
    parser.add_argument("--rounds", type=int, default=rounds, help=f"runs for each median (default {rounds})")
    return parser


@contextmanager
def isolated() -> Iterator[Path]:
    """Restarts this script with only loopback and no inherited variable. Gives a scratch folder.

    Some peers call home even with telemetry off, and some upload results as soon as they see a key.
    """
    if "BENCHMARK_ISOLATED" not in os.environ:
        path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        if missing := [name for name in ("unshare", "ip", "time") if not shutil.which(name, path=path)]:
            sys.exit(f"the benchmarks need Linux with these programs: {', '.join(missing)}")
        script = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-B", "-u", *sys.argv]
        os.execvpe("unshare", ["unshare", "--map-root-user", "--net", *script], ENVIRONMENT | {"PATH": path})
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: this network namespace has more than loopback")
    with TemporaryDirectory(prefix="evalspec-benchmark-") as scratch:
        os.environ["HOME"] = scratch
        yield Path(scratch)


def measure(
    command: Command,
    folder: Path,
    *,
    exits: Collection[int] = (0,),
    cap: float = 900,
    env: Mapping[str, str] = {},
) -> Measurement:
    usage, log = folder / "usage.txt", folder / "output.txt"
    # GNU time stands between, because a direct child's peak memory would count this process's too.
    timed: Command = ["time", "--quiet", "--format", "%U %S %M", "--output", usage, *command]
    with log.open("wb") as output:
        started = perf_counter()
        with background(timed, folder, output=output.fileno(), env=env) as process:
            timer = Timer(cap, stop, [process])
            timer.start()
            try:
                code = process.wait()
            finally:
                timer.cancel()
            seconds = perf_counter() - started
    if seconds >= cap:
        return Measurement(cap, 0, 0, capped=True)
    if code not in exits:
        words = " ".join(map(str, command))
        raise BenchmarkError(f"{words} exited with {code}:\n{log.read_text(errors='replace')[-1500:]}")
    user, system, kibibytes = map(float, usage.read_text().split())
    return Measurement(seconds, user + system, kibibytes * 1024 / 1e6)


def middle(measurements: Sequence[Measurement]) -> Measurement:
    """Median times, and the highest peak of memory."""
    seconds, cpu_seconds, megabytes, capped = zip(*measurements, strict=True)
    return Measurement(median(seconds), median(cpu_seconds), max(megabytes), any(capped))


@contextmanager
def background(
    command: Command, folder: Path, *, output: int = subprocess.DEVNULL, env: Mapping[str, str] = {}
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            stop(process)


def stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def mock_server() -> Iterator[str]:
    """Its address. Add `/SECONDS` for the delay of each reply."""
    with background([sys.executable, "-B", HERE / "mock_server.py"], HERE, output=subprocess.PIPE) as process:
        assert process.stdout
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def print_machine() -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"\n{platform.system()} {platform.machine()}, {cores} cores, Python {platform.python_version()}.")


def duration(measurement: Measurement) -> str:
    seconds = measurement.seconds
    return f"over {seconds:.0f} s" if measurement.capped else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def held(met: bool) -> str:
    return "met" if met else "**missed**"
