"""Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere."""

from __future__ import annotations

import sys
from time import monotonic
from typing import TYPE_CHECKING

from evalspec.cli import console

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

# A run that is over at once shows nothing, and never pays for importing the bar.
_FIRST_DRAW_SECONDS = 0.5
_DRAW_SECONDS = 0.1
_LINE_SECONDS = 5.0


class Progress:
    def __init__(self) -> None:
        self._started = monotonic()
        self._next = self._started + _FIRST_DRAW_SECONDS
        self._bar: Bar | None = None

    def __call__(self, done: int, due: int) -> None:
        if (now := monotonic()) < self._next:
            return
        if sys.stderr.isatty():
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done, total=due)
            self._next = now + _DRAW_SECONDS
        else:
            console.tell(f"{done} of {due} rows after {now - self._started:.0f} s")
            self._next = now + _LINE_SECONDS

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        for layer in console.printed:
            layer.divert = None


def _start_bar() -> Bar:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), "rows", progress.TimeRemainingColumn())
    screen = Console(file=console.printed[0].stderr)
    # Rich's own redirection would wrap lines, and with them secrets, before they are masked.
    bar = progress.Progress(
        *columns, console=screen, transient=True, redirect_stdout=False, redirect_stderr=False
    )
    for layer in console.printed:
        layer.divert = lambda text: screen.out(text.removesuffix("\n"), highlight=False)
    bar.add_task("")
    bar.start()
    return bar
