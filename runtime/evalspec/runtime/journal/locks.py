"""Locks on files, which the system lifts when their process ends."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

# A lock on Windows bars reading too, so it covers a byte that no file reaches.
_FAR_BYTE = 2**40


def try_lock(file: IO[bytes]) -> bool:
    """False if another holds it. On a file system without locks, everyone gets it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(file.fileno(), _FAR_BYTE, os.SEEK_SET)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("ab") as file:
        while not try_lock(file):
            time.sleep(0.01)
        yield
