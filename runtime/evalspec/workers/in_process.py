"""The Python worker on threads of the calling program, whose modules that program may have patched."""

import ctypes
import os
import socket
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import FunctionType
from typing import Any

from evalspec.workers.python.faults import RefusalError
from evalspec.workers.python.loading import Loader
from evalspec.workers.python.server import Server

# They patch what lies beneath the suite's imports, or deeper than a module's own names.
_MOCKING = frozenset(
    ("aioresponses", "freezegun", "httpretty", "moto", "pytest_httpx", "requests_mock", "responses", "respx")
) | {"time_machine", "vcr"}


def is_imported_here(files: Iterable[str], packages: Iterable[str]) -> bool:
    """Whether this program has any of the suite's files, or of the packages that they import.

    Every program has the standard library, so a module of that counts only if it is patched.
    """
    if not _MOCKING.isdisjoint(sys.modules):
        return True
    for package in {*packages, "http", "socket"}:
        if package not in sys.stdlib_module_names:
            if package in sys.modules:
                return True
        elif any(
            _is_patched(sys.modules[name]) for name in list(sys.modules) if name.split(".")[0] == package
        ):
            return True
    paths = set(map(os.path.realpath, files))
    names = tuple(map(os.path.basename, paths))
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return any(
        isinstance(file, str) and file.endswith(names) and os.path.realpath(file) in paths for file in loaded
    )


def _is_patched(module: object) -> bool:
    for name, value in list(getattr(module, "__dict__", {}).items()):
        if name.startswith("_") or (module is sys and name.endswith("hook")):
            continue
        if _is_foreign(value):
            return True
        if isinstance(value, type) and any(map(_is_foreign, list(vars(value).values()))):
            return True
    return False


def _is_foreign(value: object) -> bool:
    if type(value).__module__ == "unittest.mock":
        return True
    home = getattr(value, "__module__", None) if issubclass(type(value), FunctionType | type) else None
    return home is not None and str(home).split(".")[0] not in sys.stdlib_module_names


class BorrowedProcess:
    """Holds the suite's modules and variables for one run, whose workers come and go."""

    def __init__(self, load_request: dict[str, Any], variables: Mapping[str, str]) -> None:
        self._added = {name: value for name, value in variables.items() if name not in os.environ}
        os.environ.update(self._added)
        self.loader = Loader()
        # On the caller's thread, since some imports need the main one. The worker reports any failure.
        with suppress(RefusalError):
            self.loader.load(load_request)

    def give_back(self) -> None:
        self.loader.unload()
        for name in self._added:
            os.environ.pop(name, None)


class WorkerThreads:
    def __init__(self, channel: socket.socket, host: BorrowedProcess) -> None:
        self._channel = channel
        self._server = Server(channel, host.loader)
        self._main = threading.Thread(target=self._server.serve, name="evalspec-worker", daemon=True)
        self._main.start()

    def wait(self) -> str:
        self._server.ended.wait()
        self._channel.close()
        # Ends a busy loop, which would otherwise slow the calling program for good.
        for thread in self._server.calling_threads():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))
        return "it was abandoned"

    def kill(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
