"""A problem in a suite, and how it reads."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from evalspec.errors import EvalspecError
from evalspec.language.expr.suggest import did_you_mean
from evalspec.phrases import screen_width

_EXCERPT_WIDTH = 120
_MOST_LISTED = 20
# A fix is a sentence, unless it ends in YAML to copy.
_NO_FULL_STOP = (".", "?", "…", "'", '"', "]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##)\\[")


class Position(NamedTuple):
    file: str
    line: int
    column: int
    """Both count from 1."""


class Diagnostic(Struct, frozen=True, kw_only=True):
    file: str
    line: int
    column: int
    code: str
    message: str
    fix: str | None = None
    source: str | None = None
    """The line that it points at."""
    length: int = 1

    def __post_init__(self) -> None:
        if fix := self.fix:
            end = "" if fix.endswith(_NO_FULL_STOP) else "."
            force_setattr(self, "fix", f"{fix[0].upper()}{fix[1:]}{end}")

    @property
    def position(self) -> Position:
        return Position(self.file, self.line, self.column)

    def __str__(self) -> str:
        return self.render()

    def render(self, highlight: Callable[[str], str] = str) -> str:
        place, label = f"{self.file}:{self.line}:{self.column}", f"error[{self.code}]"
        headline = f"{_printable(place)}: {highlight(label)}: {_printable(self.message)}"
        lines = []
        margin = " " * (len(str(self.line)) + 2)
        if self.source:
            before, marked, after = self._excerpt(self.source)
            lines.append(f"  {self.line} | {before}{marked}{after}".rstrip())
            lines.append(f"{margin} | {' ' * screen_width(before)}{'^' * max(screen_width(marked), 1)}")
        if self.fix:
            lines.append(f"{margin} = {self.fix}")
        return "\n".join([headline, *map(_printable, lines)])

    def _excerpt(self, source: str) -> tuple[str, str, str]:
        start = self.column - 1
        end = start + min(self.length, _EXCERPT_WIDTH)
        before, after = source[:start], source[end:]
        if len(source) > _EXCERPT_WIDTH:
            room = _EXCERPT_WIDTH // 3
            before = before if len(before) <= room else f"…{before[-room:]}"
            after = after if len(after) <= room else f"{after[:room]}…"
        return before, source[start:end], after


class InvalidSuiteError(EvalspecError):
    label = ""  # Each diagnostic has its own, after the place.

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(render_diagnostics(diagnostics))
        self.diagnostics = list(diagnostics)
        self.args = (self.diagnostics,)  # Pickling calls the class with these.


def render_diagnostics(diagnostics: Iterable[Diagnostic]) -> str:
    return "\n\n".join(map(str, diagnostics))


def _printable(line: str) -> str:
    """Without what a terminal or a CI runner would obey. The length stays, so a caret keeps its place."""
    return _CONTROL.sub("\ufffd", line.replace("\t", " "))


def listing(names: Iterable[object], last: str = "or") -> str:
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > _MOST_LISTED:
        return ", ".join([*quoted[:_MOST_LISTED], "…"])
    return f"{', '.join(quoted[:-1])} {last} {quoted[-1]}" if len(quoted) > 1 else "".join(quoted)


def suggestion(word: str, candidates: Iterable[str], otherwise: str | None = None) -> str | None:
    """The likely meaning of a wrong name, or else the names there are."""
    names = list(candidates)
    if close := did_you_mean(word, names):
        return f"did you mean `{close}`?"
    return f"use {listing(names)}" if names else otherwise
