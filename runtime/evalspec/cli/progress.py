"""Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere."""

import os
import sys
from contextlib import suppress
from threading import RLock
from time import monotonic

# A run that is over at once shows nothing.
_FIRST_DRAW_SECONDS = 0.5
_DRAW_SECONDS = 0.1
_LINE_SECONDS = 5.0
_BAR_CELLS = 24
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        self._started = monotonic()
        self._next = self._started + _FIRST_DRAW_SECONDS
        self._has_bar = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._lock = RLock()
        self._is_drawn = False
        self._is_in_mid_line = False

    def __call__(self, done: int, due: int) -> None:
        now = monotonic()
        if now < self._next:
            return
        self._next = now + (_DRAW_SECONDS if self._has_bar else _LINE_SECONDS)
        elapsed = now - self._started
        with self._lock:
            if not self._has_bar:
                self.echo("\n" * self._is_in_mid_line + f"{done} of {due} rows after {elapsed:.0f} s\n")
            elif not self._is_in_mid_line:
                bar = ("━" * (_BAR_CELLS * done // due)).ljust(_BAR_CELLS, "─")
                self._write(f"{bar} {done}/{due} rows {elapsed * (due - done) / done:.0f} s left")
                self._is_drawn = True

    def echo(self, text: str) -> None:
        """Shows what the suite's code prints. The bar gives way, also to a debugger's prompt."""
        with self._lock:
            self._write(text)
            self._is_in_mid_line = not text.endswith("\n")

    def close(self) -> None:
        with self._lock:
            self._write("\n" * self._is_in_mid_line)

    def _write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(_ERASE_LINE * self._is_drawn + text)
            sys.stderr.flush()
        self._is_drawn = False
