"""Terminal colours. They only repeat what the words already say."""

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


class Pen:
    """Makes text safe for a terminal, and paints it if colour is on."""

    def __init__(self, colour: bool) -> None:
        self._codes = _CODES if colour else {}

    def __call__(self, text: str, style: str | None = None) -> str:
        code = self._codes.get(style or "")
        return f"\x1b[{code}m{terminal_text(text)}\x1b[0m" if code and text else terminal_text(text)

    def heading(self, text: str) -> str:
        return f"{self('──', 'dim')} {self(text, 'bold')} {self('─' * 10, 'dim')}"

    def line(self, label: str, text: str, style: str | None = None) -> str:
        return f"{self(label.ljust(8), style)}: {self(text)}"

    def more(self, text: str, style: str | None = None) -> str:
        """A line under the text of the last. Its bar keeps a CI runner from taking `::` for a command."""
        return f"{' ' * 8}{self('│', 'dim')} {self(text, style)}"
