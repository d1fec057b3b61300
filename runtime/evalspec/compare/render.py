"""A comparison for people. JSON is the record itself."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from evalspec.compare.model import Comparison, RowChange, RunName, ScorerChange
from evalspec.phrases import clip, counted
from evalspec.plan import ALL_SCORERS
from evalspec.reports.escape import markdown_text, terminal_text
from evalspec.reports.figures import figure
from evalspec.reports.wording import listed, plain

_MOST_ROWS = 20
_LONGEST_REASON = 160
_LABELS = {"regressed": "WORSE", "improved": "better", "changed": "changed", "not significant": "unclear"}


def json(comparison: Comparison) -> str:
    return msgspec.json.format(msgspec.json.encode(comparison), indent=2).decode()


def text(comparison: Comparison) -> str:
    lines = [f"── {_title(comparison)} ──", f"rows    : {_rows(comparison)}"]
    lines += [f"note    : {note}" for note in comparison.notes]
    for change in comparison.scorers:
        lines.append(f"{_label(change):<8}: {_summary(change)}")
        details = [] if change.status != "not significant" else [_power(change)]
        for heading, rows in _moves(change, with_inputs=True):
            details.append(f"{heading}:")
            details += [f"  {row}" for row in rows]
        lines += [f"          {detail}" for detail in details]
    lines += [f"caution : {each}" for each in _cautions(comparison)]
    lines.append(f"compared: {_conclusion(comparison)}")
    return "\n".join(map(terminal_text, lines))


def markdown(comparison: Comparison) -> str:
    lines = [
        f"### {markdown_text(_title(comparison))}",
        "",
        f"**{markdown_text(_conclusion(comparison))}**",
        "",
    ]
    lines += [
        f"- {markdown_text(note)}"
        for note in (*_cautions(comparison), f"rows: {_rows(comparison)}", *comparison.notes)
    ]
    lines += [
        "",
        "| Scorer | Old | New | Change | Corrected p | Result | Smallest detectable |",
        "|---" * 7 + "|",
    ]
    for each in comparison.scorers:
        cells = (figure(each.old), figure(each.new), _change(each), f"{each.adjusted_p:.2g}", each.status)
        lines.append(
            f"| {markdown_text(_name(each))} | {' | '.join(cells)} | {_detectable(each) or 'none'} |"
        )
    for change in comparison.scorers:
        for heading, rows in _moves(change):
            lines += ["", f"**{markdown_text(_name(change))}**: {heading}", ""]
            lines += [f"- {markdown_text(row)}" for row in rows]
    return "\n".join(lines)


def annotations(comparison: Comparison) -> Iterator[tuple[Literal["error", "warning", "notice"], str]]:
    """The level and the message of each workflow annotation."""
    for note in comparison.notes:
        yield "warning", note
    for change in comparison.scorers:
        parts = [_summary(change)]
        if change.status == "not significant":
            parts.append(_power(change))
        if change.worse:
            parts.append(f"{_verbs(change)[0]}: {listed([row.id for row in change.worse], _MOST_ROWS)}")
        is_regression = change.status == "regressed"
        yield "error" if is_regression else "warning" if _is_worse(change) else "notice", "; ".join(parts)
    yield "notice", "; ".join([_conclusion(comparison), *_cautions(comparison), f"rows: {_rows(comparison)}"])


def _is_worse(change: ScorerChange) -> bool:
    """Whether the mean moved the wrong way, significantly or not."""
    return {"higher": change.change < 0, "lower": change.change > 0, None: False}[change.direction]


def _label(change: ScorerChange) -> str:
    if not (change.worse or change.better):
        return "same"
    return "worse?" if change.status == "not significant" and _is_worse(change) else _LABELS[change.status]


def _title(comparison: Comparison) -> str:
    old, new = comparison.old, comparison.new
    return f"{new.suite} · {_run(old, new) or 'old'} → {_run(new, old) or 'new'}"


def _run(run: RunName, other: RunName) -> str:
    """What tells a run from the other."""
    parts = [run.label] if run.label else []
    if run.variant and run.variant != other.variant:
        return ", ".join([*parts, run.variant])
    parts += [
        f"{name} {plain(value)}" for name, value in run.params.items() if other.params.get(name) != value
    ]
    if not parts and run.git_commit and run.git_commit != other.git_commit:
        return run.git_commit[:7]
    return ", ".join(parts)


def _rows(comparison: Comparison) -> str:
    moves = (("added", comparison.added), ("removed", comparison.removed))
    parts = [f"{len(ids)} {verb} ({listed(ids)})" for verb, ids in moves if ids]
    return ", ".join([f"{comparison.paired} paired", *parts])


def _name(change: ScorerChange) -> str:
    if change.scorer == ALL_SCORERS:
        return "whole rows"
    return change.scorer + (" (gave a number)" if change.measure == "produced" else "")


def _change(change: ScorerChange) -> str:
    interval = " (95%: {} to {})".format(*map(_signed, change.interval)) if change.interval else ""
    return _signed(change.change) + interval


def _signed(value: float) -> str:
    return ("+" if value > 0 else "") + figure(value)


def _summary(change: ScorerChange) -> str:
    means = f"{figure(change.old)} → {figure(change.new)}"
    corrected = "" if change.adjusted_p == change.p else f" ({change.adjusted_p:.2g} corrected)"
    return f"{_name(change)} {means}, {_change(change)}, p = {change.p:.2g}{corrected}"


def _detectable(change: ScorerChange) -> str | None:
    if change.detectable is None:
        return None
    return figure(change.detectable) if change.detectable else f"any, in {change.fewest_rows} rows or more"


def _power(change: ScorerChange) -> str:
    harm = {"higher": "drop", "lower": "rise", None: "change"}[change.direction]
    smallest = _detectable(change)
    if smallest is None:
        return f"with {counted(change.rows, 'row')}, no {harm} could have been detected"
    return f"smallest {harm} that could have been detected: {smallest}"


def _verbs(change: ScorerChange) -> tuple[str, str]:
    if change.direction is None:
        return "fell", "rose"
    return ("turned red", "turned green") if change.test == "mcnemar" else ("got worse", "got better")


def _moves(change: ScorerChange, *, with_inputs: bool = False) -> Iterator[tuple[str, list[str]]]:
    for verb, rows, prefix in zip(_verbs(change), (change.worse, change.better), ("", "was: "), strict=True):
        if rows:
            lines = [_row(row, change, prefix, with_inputs) for row in rows[:_MOST_ROWS]]
            if more := len(rows) - len(lines):
                lines.append(f"and {more} more; --format json lists them all")
            yield f"{counted(len(rows), 'row')} {verb}", lines


def _row(row: RowChange, change: ScorerChange, prefix: str, with_input: bool) -> str:
    values = "" if change.test == "mcnemar" else f" {row.old:.4g} → {row.new:.4g}"
    name = f'{row.id} "{row.input}"' if with_input and row.input else row.id
    return name + values + (f" ({prefix}{clip(row.reason, _LONGEST_REASON)})" if row.reason else "")


def _conclusion(comparison: Comparison) -> str:
    """What happened comes first: a change that chance could explain may still be a break."""
    scorers, old, new = comparison.scorers, comparison.old.verdict, comparison.new.verdict
    verdicts = f", and the verdict went from {old} to {new}" if old != new else ""
    if regressed := [_name(each) for each in scorers if each.status == "regressed"]:
        return f"significant regression in {listed(regressed)}{verdicts}"
    fallen = _fallen(comparison)
    if not fallen:
        improved = [_name(each) for each in scorers if each.status == "improved"]
        gain = f", a significant gain in {listed(improved)}" if improved else ""
        return f"no significant regression{gain}{verdicts}"
    is_single = all(each.test == "mcnemar" for each in fallen)
    rows = counted(len({row.id for each in fallen for row in each.worse}), "row")
    rows += " turned red" if is_single else " got worse"
    if gained := len({row.id for each in scorers if each.direction for row in each.better}):
        rows += f" and {gained} {'green' if is_single else 'better'}"
    return f"{rows}{verdicts}; the test cannot tell the harm from noise"


def _fallen(comparison: Comparison) -> list[ScorerChange]:
    return [
        each for each in comparison.scorers if each.direction and each.worse and each.status != "improved"
    ]


def _cautions(comparison: Comparison) -> Iterator[str]:
    if comparison.regressed:
        return
    if any(each.detectable is None for each in comparison.scorers):
        yield "some scorers have too few rows to detect a regression"
    elif rates := [each.detectable or 0 for each in comparison.scorers if each.measure != "number"]:
        yield f"a drop of under {figure(max(rates))} in a pass rate could go undetected"
    if _fallen(comparison):
        yield "not significant does not mean that nothing broke. Read the rows, or run more repeats"
