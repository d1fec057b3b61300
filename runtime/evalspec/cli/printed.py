"""Stands in for stdout or stderr while user code runs, and masks secrets in what it prints."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from typing import Any, TextIO

from evalspec.services.secrets.masking import Secrets


class Printed(io.BufferedIOBase):
    """Lies beneath the text layer, so that writes to `sys.stdout.buffer` pass through it too."""

    mode = "wb"

    def __init__(self, stderr: TextIO, secrets: Secrets, descriptor: int) -> None:
        self.name = stderr.name
        self.stderr = stderr
        self.divert: Callable[[str], None] | None = None
        self._secrets = secrets
        self._descriptor = descriptor
        # By thread, since another's line may come between the halves of a secret.
        self._held: dict[int, bytearray] = {}
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._held.clear)

    def write(self, data: Any) -> int:
        data = bytes(data)
        self._held.setdefault(get_ident(), bytearray()).extend(data)
        if b"\n" in data or b"\r" in data:
            self.flush()
        return len(data)

    def flush(self) -> None:
        """Passes on all but an end that the next write may make into a secret."""
        if held := self._held.pop(get_ident(), None):
            text = self._secrets.redact(self._text(held))
            cut = self._secrets.unfinished_from(text)
            if rest := text[cut:]:
                self._held[get_ident()] = bytearray(rest, self.stderr.encoding, "surrogateescape")
            self._pass_on(text[:cut])

    def drain(self) -> None:
        while self._held:
            self._pass_on(self._text(self._held.popitem()[1]))

    def close(self) -> None:
        """Stays open: a text layer that user code puts on top closes it when it is collected."""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return self.stderr.isatty()

    def _text(self, held: bytearray) -> str:
        return held.decode(self.stderr.encoding, "surrogateescape")

    def _pass_on(self, text: str) -> None:
        text = self._secrets.redact_message(text)
        # A log reader that has gone away is no fault of the row that prints.
        with suppress(OSError):
            if self.divert and text:
                self.divert(text)
            else:
                self.stderr.buffer.write(text.encode(self.stderr.encoding, "surrogateescape"))
                self.stderr.buffer.flush()
