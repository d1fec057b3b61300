"""A calibration as YAML to paste into the suite, under comments that explain it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from evalspec.calibrate.limits import keys_of
from evalspec.calibrate.model import RISK, Calibration, Suggestion
from evalspec.phrases import counted
from evalspec.plan import Threshold
from evalspec.reports.escape import terminal_text
from evalspec.results import Rules

_PLAIN = re.compile(r"(?!(true|false|null)$)[a-z_][\w@^-]*", re.ASCII | re.IGNORECASE)


def text(calibration: Calibration, rules: Rules) -> str:
    lines = [f"# {terminal_text(line)}" for line in _findings(calibration)]
    if calibration.usable:
        lines += ["", *_block(calibration, None, "")]
        lines += ["groups:"] if rules.groups else []
        for name, group in rules.groups.items():
            lines.append(f"  {_scalar(name)}:")
            conditions = {"where": group.where, "by": group.by}
            lines += [f"    {key}: {_scalar(value)}" for key, value in conditions.items() if value]
            lines += _block(calibration, name, "    ")
    return "\n".join(lines)


def _findings(calibration: Calibration) -> Iterator[str]:
    size = f"{counted(calibration.rows, 'row')}, each scored {counted(calibration.repeats, 'time')}"
    yield f"evidence : {counted(calibration.runs, 'run')} of the good version: {size}"
    yield from (f"note     : {note}" for note in calibration.notes)
    yield f"today    : {_rates(calibration.chance, calibration.catch_chance)}"
    if calibration.usable:
        yield f"below    : {_rates(calibration.suggested_chance, calibration.suggested_catch_chance)}"
    else:
        yield f"below    : nothing, as no threshold that could fail a run keeps that chance under {RISK:.0%}"
    if kept := sum(each.kept for each in calibration.suggestions):
        rest = _percent(calibration.calibrated_chance)
        yield (
            f"kept     : {counted(kept, 'all-or-nothing threshold')}, as policy. "
            f"The others alone fail the good version up to {rest} of the time"
        )
    if calibration.usable and any(map(_is_looser, calibration.suggestions)):
        yield "looser   : some limits are looser than today's. Keep any that is a policy"
    if needed := calibration.repeats_needed:
        yield f"needs    : more evidence. Run the good version with --repeats {needed}, and calibrate on that"
    elif not all(each.supported for each in calibration.suggestions):
        yield "needs    : more rows or a higher `run.repeats`; even 100 runs of this suite would not do"


def _rates(chance: float, catch: float | None) -> str:
    more = "" if catch is None or _percent(catch) == "100%" else " or more"
    caught = "" if catch is None else f", and catches the bad version {_percent(catch)} of the time{more}"
    return f"the gate fails the good version by luck up to {_percent(chance)} of the time{caught}"


def _percent(chance: float) -> str:
    return f"{max(chance, 0.001):.1%}" if 0 < chance < 0.1 or 0.99 < chance < 0.9995 else f"{chance:.0%}"


def _block(calibration: Calibration, group: str | None, indent: str) -> Iterator[str]:
    by_scorer: dict[str, list[Suggestion]] = {}
    for each in calibration.suggestions:
        if each.today.group == group:
            by_scorer.setdefault(each.today.scorer, []).append(each)
    if by_scorer:
        yield f"{indent}thresholds:"
    for scorer, own in by_scorer.items():
        if len(own) == 1:
            yield f"{indent}  {_scalar(scorer)}: {_entry(own[0])}"
        else:
            yield f"{indent}  {_scalar(scorer)}:"
            yield from (f"{indent}    - {_entry(each)}" for each in own)


def _entry(suggestion: Suggestion) -> str:
    new, today = suggestion.suggested, suggestion.today
    fields = [] if new.metric == "mean" else [f"metric: {_scalar(new.metric)}"]
    fields += [f"labels: {_scalar(new.labels)}"] if new.labels else []
    fields += _limits(new)
    fields += ["level: warn"] if new.level == "warn" else []
    fields += [f"reason: {_scalar(new.reason)}"] if new.reason else []
    entry = f"{{{', '.join(fields)}}}"
    if not suggestion.supported:
        return f"{entry}  # made a warning: too little evidence for any limit"
    if suggestion.chance is None:
        return entry
    if suggestion.kept:
        return f"{entry}  # kept, and missed up to {_percent(suggestion.chance)} of the time"
    was = ", ".join(_limits(today)).replace(":", "")
    lead = "looser than today's" if _is_looser(suggestion) else "today"
    return f"{entry}  # {lead} {was}, which is missed up to {_percent(suggestion.chance)} of the time"


def _is_looser(suggestion: Suggestion) -> bool:
    new, today = suggestion.suggested, suggestion.today
    shifts = ((getattr(new, key) - getattr(today, key)) * (-1 if key == "min" else 1) for key in keys_of(new))
    return not suggestion.supported or any(shift > 0 for shift in shifts)


def _limits(threshold: Threshold) -> list[str]:
    return [f"{key}: {Decimal(repr(getattr(threshold, key))):f}" for key in keys_of(threshold)]


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    if text.isprintable() and "##[" not in text:
        return "'" + text.replace("'", "''") + "'"
    quoted = json.dumps(text, ensure_ascii=False).replace("##[", "##\\x5b")
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)
