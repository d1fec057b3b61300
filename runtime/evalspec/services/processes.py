"""Runs a program to its end, or kills it together with everything that it started."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from evalspec.errors import FatalError, RowError
from evalspec.services.excerpts import tail

MAX_OUTPUT_BYTES = 32 * 2**20
_STDERR_BYTES = 2**16


class _Watcher(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.exited = asyncio.Event()
        self.ended = asyncio.Event()
        """The program has exited and its output is closed, or it has printed too much."""

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.stderr += data
            del self.stderr[:-_STDERR_BYTES]
        elif not self.ended.is_set():
            self.stdout += data
            if len(self.stdout) > MAX_OUTPUT_BYTES:
                self.ended.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()

    def failure(self, problem: str) -> RowError:
        words = tail(self.stderr.decode(errors="replace"))
        return RowError(f"{problem}. Its stderr: {words}" if words else f"{problem}.")


async def run_program(
    argv: Sequence[str], stdin: bytes, *, folder: Path, env: Mapping[str, str], timeout: float
) -> bytes:
    """What the program printed, if it exited with 0."""
    name = f"`{argv[0]}`"
    try:
        process, watcher = await _start(argv, folder, env)
    except (FileNotFoundError, PermissionError) as error:
        raise FatalError(
            f"{name} cannot be run: {error.strerror}. Name a program on PATH, "
            "or an executable file by its path from the suite's folder, as in ./agent."
        ) from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "an argument is no text, or holds a NUL"
        raise RowError(f"{name} could not start: {cause}.") from None

    try:
        pipe = process.get_pipe_transport(0)
        assert pipe is not None
        pipe.write(stdin)  # type: ignore[attr-defined]
        pipe.close()
        async with asyncio.timeout(timeout):
            await watcher.ended.wait()
        if len(watcher.stdout) > MAX_OUTPUT_BYTES:
            raise RowError(f"{name} printed more than {MAX_OUTPUT_BYTES >> 20} MB. Have it log to stderr.")
    except BaseException as error:
        exited = watcher.exited.is_set()
        _kill_tree(process.get_pid(), exited=exited)
        await watcher.exited.wait()
        if not isinstance(error, TimeoutError):
            raise
        cause = "left a process that kept its output open for" if exited else "did not finish within"
        raise watcher.failure(f"{name} {cause} {timeout:g} s (`run.timeout`)") from None
    finally:
        process.close()

    code = process.get_returncode()
    if code:
        raise watcher.failure(f"{name} exited with {code}" if code > 0 else f"{name} died of signal {-code}")
    return bytes(watcher.stdout)


async def _start(
    argv: Sequence[str], folder: Path, env: Mapping[str, str]
) -> tuple[asyncio.SubprocessTransport, _Watcher]:
    """Cancelled midway, asyncio would kill the program alone, and wait for the children that it has."""
    words = [each if sys.platform == "win32" else each.encode() for each in argv]
    loop = asyncio.get_running_loop()
    starting = loop.create_task(
        loop.subprocess_exec(_Watcher, *words, cwd=folder, env=env, start_new_session=True)
    )
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            process, watcher = await starting
            _kill_tree(process.get_pid(), exited=watcher.exited.is_set())
            await watcher.exited.wait()
            process.close()
        raise


def _kill_tree(pid: int, *, exited: bool) -> None:
    """The process group holds orphans too; the walk finds the children that left the group."""
    import psutil

    family = []
    if not exited:
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = [parent, *parent.children(recursive=True)]
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
