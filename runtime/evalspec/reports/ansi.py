"""Terminal colours. They only repeat what the words already say."""

import sys

from evalspec.reports.escape import terminal_text

_CODES = {
    "passed": "32",
    "failed": "1;31",
    "warned": "33",
    "error": "1;35",
    "skipped": "2",
    "bold": "1",
    "dim": "2",
}
_MARGIN = len("verdict : ")


class Pen:
    """Makes text safe for a terminal, paints it if colour is on, and wraps prose at `width`."""

    def __init__(self, colour: bool, width: int | None = None) -> None:
        self._codes = _CODES if colour else {}
        self._room = max(width - _MARGIN, 30) if width else sys.maxsize

    def __call__(self, text: str, style: str | None = None) -> str:
        code = self._codes.get(style or "")
        return f"\x1b[{code}m{terminal_text(text)}\x1b[0m" if code and text else terminal_text(text)

    def heading(self, text: str) -> str:
        return f"{self('──', 'dim')} {self(text, 'bold')} {self('─' * 10, 'dim')}"

    def line(self, label: str, text: str, style: str | None = None, *, aside: str = "") -> str:
        """The text is never wrapped, so that a path in it can be copied."""
        line = f"{self(label.ljust(8), style)}: {self(text)}"
        if aside and len(f"{text} · {aside}") > self._room:
            return f"{line}\n{self.more(aside, 'dim')}"
        return line + self(aside and f" · {aside}", "dim")

    def block(self, label: str, lines: list[str], style: str | None = None) -> str:
        first, *rest = [part for line in lines for part in self._wrapped(line)] or [""]
        return "\n".join([self.line(label, first, style), *map(self.more, rest)])

    def more(self, text: str, style: str | None = None) -> str:
        """Goes on under the last line. Its bar keeps a CI runner from taking `::` for a command."""
        return "\n".join(f"{' ' * 8}{self('│', 'dim')} {self(part, style)}" for part in self._wrapped(text))

    def _wrapped(self, text: str) -> list[str]:
        if len(text) <= self._room:
            return [text]
        from textwrap import wrap

        return wrap(terminal_text(text), self._room, break_long_words=False, break_on_hyphens=False) or [""]
