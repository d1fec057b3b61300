"""Starts a worker process, passes on what it prints, and sees to it that it ends with the run."""

import codecs
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from evalspec.errors import FatalError
from evalspec.services.secrets.masking import Secrets

_LAST_WORDS_SECONDS = 1


class Process(Protocol):
    def wait(self) -> str:
        """Blocks until it has ended, and says how."""

    def kill(self) -> None: ...


class WorkerProcess:
    """`command` gets the number of the socket as its last argument."""

    def __init__(
        self,
        command: Sequence[str],
        channel: socket.socket,
        variables: Mapping[str, str],
        secrets: Secrets,
        echo: Callable[[str], object],
    ) -> None:
        self._guard: subprocess.Popen[bytes] | None = None
        try:
            with channel:
                self._process = subprocess.Popen(
                    [*command, str(channel.fileno())],
                    env=variables,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    **inheriting(channel),
                )
            if sys.platform != "win32":
                # Its input closes however the runtime ends, even by `kill -9`. A worker that holds the
                # interpreter lock could not notice that itself.
                self._guard = subprocess.Popen(
                    ["/bin/sh", "-c", f"read _; kill -9 -{self._process.pid}"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        except OSError as error:
            raise FatalError(f"cannot start a worker with {command[0]}: {error.strerror}.") from None
        self._printer = threading.Thread(target=self._pass_on, args=(secrets, echo), daemon=True)
        self._printer.start()

    def wait(self) -> str:
        code = self._process.wait()
        if self._guard:
            self._guard.communicate()
        # A child that left the process group may keep the pipe open.
        self._printer.join(_LAST_WORDS_SECONDS)
        if code < 0:
            return f"signal {-code}, {signal.strsignal(-code)}"
        return f"exit code {code}"

    def kill(self) -> None:
        self._process.kill()

    def _pass_on(self, secrets: Secrets, echo: Callable[[str], object]) -> None:
        """An unfinished line may be a prompt, so only an end that may begin a secret is held back."""
        assert self._process.stdout is not None
        decode = codecs.getincrementaldecoder("utf-8")(errors="backslashreplace").decode
        held, data = "", b"-"
        with self._process.stdout as pipe:
            while data:
                data = os.read(pipe.fileno(), 1 << 16)
                text = secrets.redact(held + decode(data, not data))
                cut = secrets.unfinished_from(text) if data else len(text)
                held = text[cut:]
                # A log reader that has gone away is no fault of the row that prints.
                with suppress(OSError, ValueError):
                    if cut:
                        echo(secrets.redact_message(text[:cut]))


def inheriting(channel: socket.socket) -> dict[str, Any]:
    if sys.platform == "win32":
        channel.set_inheritable(True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [channel.fileno()]})}
    # A session of its own keeps Ctrl-C from it and, unlike a process group, lets it read the terminal.
    return {"pass_fds": [channel.fileno()], "start_new_session": True}
