"""Replies on their way to the runtime. A write costs more than a quick call, so those share one."""

import json
import os
import socket
from collections import deque
from contextlib import suppress
from threading import Lock
from typing import Any

Reply = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_BOOLEANS = {True: "true", False: "false"}


class Outbox:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lines: deque[bytes] = deque()
        self._writing = Lock()
        self._variables = dict(os.environ)

    def add_result(self, call: int, value: Any, seconds: float) -> None:
        """Raises `ValueError` for text that is no Unicode. It leaves with the next `flush` or `send`."""
        # Several times as quick as encoding the whole reply, for text and booleans.
        text = _BOOLEANS[value] if type(value) is bool else _encode(value)
        self._lines.append(f'{{"id":{call},"value":{text},"seconds":{seconds:.6f}}}\n'.encode())

    def send(self, message: Reply) -> None:
        if "needs_cpu" not in message and "variables" not in message:
            # User code may load keys of its own, and the runtime must know them to mask them.
            # Another thread may delete one meanwhile.
            variables = {name: os.environ.get(name, "") for name in os.environ}
            message["variables"] = dict(variables.items() - self._variables.items())
            self._variables = variables
        self._lines.append(_encode(message).encode(errors="replace") + b"\n")
        self.flush()

    def flush(self) -> None:
        with self._writing, suppress(OSError):
            if self._lines:
                self._channel.sendall(b"".join([self._lines.popleft() for _ in range(len(self._lines))]))
