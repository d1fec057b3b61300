"""A diff as text, JSON, Markdown or GitHub annotations. `failing` holds the effects that exit 1."""

import json
from collections.abc import Callable, Collection

import click
import msgspec

from evalspec.cli.annotations import annotation
from evalspec.diff import Change, Diff, SuiteDiff
from evalspec.reports.escape import markdown_text, terminal_text

_LABELS = {"weaker": "weaker", "review": "needs review", "stricter": "stricter", "neutral": "neutral"}
_COLOURS = {"weaker": "red", "review": "yellow", "stricter": "green"}
_WIDTH = len("needs review")
_MOST_IN_A_TABLE = 100


def _text(diff: Diff, failing: Collection[str]) -> str:
    lines = []
    for suite in diff.suites:
        lines.append(click.style(terminal_text(f"── {suite.name} · {suite.file} ──"), bold=True))
        for change in suite.changes:
            label = click.style(_LABELS[change.effect].ljust(_WIDTH), fg=_COLOURS.get(change.effect))
            lines.append(f"{label} : {terminal_text(f'{_headline(change)} ({_place(change)})')}")
            lines += [f"{'':{_WIDTH}}     {terminal_text(line)}" for line in _remarks(change)]
        lines += [] if suite.changes else ["no change"]
        lines += [f"{'not checked':{_WIDTH}} : {terminal_text(each)}" for each in suite.not_checked]
        lines.append("")
    return "\n".join([*lines, _last_line(diff, failing)])


def _json(diff: Diff, failing: Collection[str]) -> str:
    summary = {"counts": diff.counts, "failed": diff.has(failing)}
    return json.dumps(msgspec.to_builtins(diff) | summary, indent=2)


def _markdown(diff: Diff, failing: Collection[str]) -> str:
    lines = [f"### evalspec diff: {_conclusion(diff)}", "", markdown_text(f"{_tally(diff)}.")]
    for suite in diff.suites:
        if suite.changes or suite.not_checked:
            lines += ["", f"#### {markdown_text(f'{suite.name} · {suite.file}')}", *_table(suite, failing)]
        if suite.not_checked:
            lines += ["", f"Not checked: {markdown_text('; '.join(suite.not_checked))}."]
    return "\n".join([*lines, ""])


def _table(suite: SuiteDiff, failing: Collection[str]) -> list[str]:
    lines = ["", "| Effect | Change | Where |", "|---|---|---|"] if suite.changes else []
    for change in suite.changes[:_MOST_IN_A_TABLE]:
        label = f"**{_LABELS[change.effect]}**" if change.effect in failing else _LABELS[change.effect]
        text = "<br>".join(map(markdown_text, [_headline(change), *_remarks(change)]))
        lines.append(f"| {label} | {text} | {markdown_text(_place(change, ', line '))} |")
    more = len(suite.changes) - _MOST_IN_A_TABLE
    return [*lines, "", f"And {more} more, none of them graver."] if more > 0 else lines


def _github(diff: Diff, failing: Collection[str]) -> str:
    lines = []
    for suite in diff.suites:
        lines += [
            annotation(
                "error" if each.effect in failing else "warning" if _is_doubtful(each.effect) else "notice",
                "\n".join(map(terminal_text, [_headline(each), *_remarks(each)])),
                file=each.file,
                line=each.line,
                title=f"evalspec diff: {_LABELS[each.effect]}",
            )
            for each in suite.changes
        ]
        title = "evalspec diff: not checked"
        lines += [annotation("notice", each, file=suite.file, title=title) for each in suite.not_checked]
    return "\n".join([*lines, _last_line(diff, failing)])


def _is_doubtful(effect: str) -> bool:
    return effect in ("weaker", "review")


def _headline(change: Change) -> str:
    return f"{change.subject}: {change.message}"


def _remarks(change: Change) -> list[str]:
    return [*change.details, *([f"reason: {change.reason}"] if change.reason else [])]


def _place(change: Change, joint: str = ":") -> str:
    return f"{change.file}{joint}{change.line}" if change.line else change.file


def _conclusion(diff: Diff) -> str:
    counts = diff.counts
    if counts["weaker"]:
        return "the gate is easier to pass"
    if counts["review"]:
        return "the gate may be easier to pass"
    is_whole = not any(suite.not_checked for suite in diff.suites)
    return "nothing weakens the gate" if is_whole else "nothing that was checked weakens the gate"


def _tally(diff: Diff) -> str:
    found = [
        f"{count} {'to review' if each == 'review' else each}" for each, count in diff.counts.items() if count
    ]
    base = f"{diff.base} ({diff.commit[:7]})" if diff.commit else diff.base
    return f"{', '.join(found) or 'No change'} since {base}"


def _last_line(diff: Diff, failing: Collection[str]) -> str:
    return terminal_text(f"{_tally(diff)}: {_conclusion(diff)} (exit {diff.has(failing):d})")


RENDERERS: dict[str, Callable[[Diff, Collection[str]], str]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
    "github": _github,
}
