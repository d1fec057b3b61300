"""The page's data about each run as a whole."""

from collections.abc import Sequence
from typing import Any

from evalspec.phrases import clip, counted
from evalspec.plan import Bounds
from evalspec.reports import overview, wording
from evalspec.reports.direction import direction_of
from evalspec.results import Gate, Report, ScorerSummary

MOST_ERRORS = 5
_SHARES = Bounds(0, 1)

View = dict[str, Any]


def run_views(reports: Sequence[Report]) -> list[View]:
    return [_run(report, _name(report, reports)) for report in reports]


def _name(report: Report, reports: Sequence[Report]) -> str:
    """The label, else what differs from the other runs."""
    parts = [report.suite] if any(other.suite != report.suite for other in reports) else []
    variants = [wording.variant(other) for other in reports]
    own = [
        part for part in wording.variant(report) if len(reports) == 1 or any(part not in v for v in variants)
    ]
    parts += [report.label] if report.label and report.label in own else own
    return clip(" · ".join(parts), 80) or ("" if len(reports) == 1 else f"{report.started:%Y-%m-%d %H:%M:%S}")


def _run(report: Report, name: str) -> View:
    errors = overview.fold_errors(report)
    if rest := errors[MOST_ERRORS:]:
        errors[MOST_ERRORS:] = [("and", counted(len(rest), "other error"))]
    facts = overview.facts(report)
    if report.params:
        facts.append(
            ("params", ", ".join(f"{key} {wording.plain(value)}" for key, value in report.params.items()))
        )
    commit = f" at commit {report.git_commit[:10]}" if report.git_commit else ""
    facts.append(("ran", f"{report.started:%Y-%m-%d %H:%M %Z}".strip() + commit))
    return {
        "suite": report.suite,
        "name": name,
        "status": report.verdict or ("error" if report.errors else "skipped"),
        "outcome": wording.outcome(report),
        "grounds": f"{wording.grounds(report)} (exit {report.exit_code})",
        "facts": [(label, clip(text, 400), label in overview.CAUTIONS) for label, text in facts],
        "errors": [(place, clip(message, 400)) for place, message in errors],
        "results": len(report.rows),
        "repeats": wording.has_repeats(report),
        "scorers": [_scorer(report, scorer) for scorer in report.rules.scorers],
        "gates": [_gate(report, gate) for gate in report.gates],
        "summaries": [_summary(report, summary) for summary in report.summaries],
    }


def _scorer(report: Report, name: str) -> View:
    own = [each for each in report.rules.thresholds if each.scorer == name and not each.labels]
    return {
        "name": name,
        "description": report.rules.scorers[name].description,
        "lowIsGood": bool(own) and all(each.min is None for each in own),
    }


def _gate(report: Report, gate: Gate) -> View:
    scale = _range(report, gate.scorer)
    if gate.metric in ("sum", "kappa"):
        scale = _SHARES if gate.metric == "kappa" else Bounds()
    return {
        **{key: getattr(gate, key) for key in ("scorer", "group", "metric", "status", "value", "min", "max")},
        "interval": gate.interval if gate.value is not None else None,
        "scale": (scale.min, scale.max),
        "text": wording.gate_value(gate),
        "threshold": wording.gate_threshold(gate),
        "intervalText": wording.gate_interval(gate),
        "remarks": wording.gate_remarks(gate),
    }


def _summary(report: Report, summary: ScorerSummary) -> View:
    scale, level = _range(report, summary.scorer), None
    if summary.mean is not None and scale.min is not None and scale.max is not None and scale.min < scale.max:
        level = (summary.mean - scale.min) / (scale.max - scale.min)
    return {
        "scorer": summary.scorer,
        "group": summary.group,
        "text": wording.mean_text(summary),
        "counts": wording.counts_text(summary, direction_of(summary.scorer, report.rules)),
        "level": level,
        "errors": summary.errors,
        "rows": summary.passed + summary.failed + summary.scored + summary.skipped + summary.errors,
    }


def _range(report: Report, scorer: str) -> Bounds:
    rule = report.rules.scorers.get(scorer)
    return _SHARES if rule is None or rule.returns == "boolean" else rule.range or Bounds()
