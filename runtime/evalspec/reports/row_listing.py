"""Rows in the terminal, with all that it takes to mend the agent."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct
from msgspec.structs import replace

from evalspec.phrases import clip
from evalspec.reports import content, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.failures import Blame
from evalspec.reports.transcript import call_of, call_text, transcript
from evalspec.results import Output, Report, RowResult

_LONGEST_TEXT = 600
_MEDIA = re.compile(r"data:([\w/+.-]{1,80});base64,[\w+/=]+")


class Selection(Struct, frozen=True):
    """An empty collection selects everything. Rows named by id are shown whole, even when they pass."""

    scorers: Collection[str] = ()
    groups: Collection[str] = ()
    ids: Collection[str] = ()

    def rows(self, report: Report, blame: Blame) -> Iterator[RowResult]:
        for row in report.rows:
            if self.ids:
                if row.id in self.ids:
                    yield row
            elif self._is_in_groups(row) and self._fails_scorers(row, blame):
                yield row

    def _is_in_groups(self, row: RowResult) -> bool:
        return not self.groups or any(
            group in self.groups or group.partition("=")[0] in self.groups for group in row.groups
        )

    def _fails_scorers(self, row: RowResult, blame: Blame) -> bool:
        return any(not self.scorers or name in self.scorers for name in blame.against(row))


def row_text(row: RowResult, report: Report, blame: Blame, pen: Pen, *, whole: bool) -> str:
    lines = [pen.heading(" · ".join([wording.row_name(row, report), *row.groups]))]
    for label, text, style in _parts(row, blame, whole):
        said = _MEDIA.sub(r"[\1]", text)
        lines.append(pen.block(label, (said if whole else clip(said, _LONGEST_TEXT)).splitlines(), style))
    return "\n".join(lines)


def _parts(row: RowResult, blame: Blame, whole: bool) -> Iterator[tuple[str, str, str | None]]:
    for label, values in zip(("input", "expected"), content.columns(row), strict=True):
        for name, value in values.items():
            yield label, f"{name} = {wording.plain(value)}", "dim"
    if row.output:
        yield from ((label, text, "dim") for label, text in _output(row.output, whole))
    if row.error:
        yield "error", row.error, "error"
        return
    for name, mark in blame.marks(row).items():
        score = row.scores[name]
        votes = [
            f"{vote.model} voted {wording.plain(vote.value)}: {vote.reason}" for vote in score.votes or ()
        ]
        whole_score = replace(score, reason="") if score.checks else score
        yield (
            "score",
            "\n".join([f"{name} {wording.score_text(mark.word, whole_score)}", *votes]),
            mark.status,
        )
        for number, check in enumerate(score.checks or (), 1):
            status = check.score.status
            yield "check", f"{number}. {check.label} {wording.score_text(status, check.score)}", status
    for message in blame.unscored_errors(row):
        yield "error", message, "error"


def _output(output: Output, whole: bool) -> Iterator[tuple[str, str]]:
    turns, calls = transcript(output) if whole else ([], list(map(call_of, output.tool_calls or ())))
    for turn in turns:
        if turn.text or turn.images:
            yield "turn", f"{turn.role}: {turn.text}{' [image]' * len(turn.images)}"
        yield from (("call", call_text(call)) for call in turn.calls)
    yield from (("call", call_text(call)) for call in calls)
    if whole and output.reasoning:
        yield "thought", output.reasoning
    yield "answer", "(none)" if output.answer is None else output.answer
    if whole and output.data is not None:
        yield "data", wording.plain(output.data)
    if whole and output.state is not None:
        yield "state", wording.plain(output.state)
    if output.trace_id:
        yield "trace", output.trace_id
