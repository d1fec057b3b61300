"""The phrases that every renderer shares. They are plain text: each renderer escapes them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from evalspec.phrases import counted
from evalspec.reports.direction import Direction
from evalspec.reports.figures import decimals_of, figure, interval_text
from evalspec.results import Gate, Report, RowResult, Rules, Score, ScorerSummary, Settlement, Usage

_MOST_CHECKS = 10
GATE_LABELS = {"passed": "pass", "failed": "FAIL", "warned": "warn", "skipped": "skip", "error": "ERROR"}


def plain(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    )


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def variant(report: Report) -> list[str]:
    """What tells this run from other runs of its suite. A prompt or a long list would drown a heading."""
    texts = {name: plain(value) for name, value in report.params.items()}
    params = [f"{name} {text}" for name, text in texts.items() if len(text) <= 60]
    # The name of a variant stands for its params.
    parts = [report.variant] if report.variant else params
    return [report.label, *parts] if report.label else parts


def title(report: Report) -> str:
    return " · ".join([report.suite, *variant(report)])


def outcome(report: Report) -> str:
    """The verdict in a word or two."""
    if report.verdict is None:
        shard = f"shard {report.shard.index}/{report.shard.count}" if report.shard else "shard"
        return f"{shard} {'incomplete' if report.errors else 'complete'}"
    limits = ["partial"] if report.partial else []
    limits += ["stopped early"] if report.stopped and report.verdict != "error" else []
    return f"{report.verdict} ({', '.join(limits)})" if limits else report.verdict


def grounds(report: Report) -> str:
    """Why the verdict is what it is."""
    waived = sum(gate.waived for gate in report.gates)
    return _standing(report) + (f"; max_drop waived on {counted(waived, 'gate')}" if waived else "")


def _basis(settled: Settlement, rules: Rules) -> str:
    unit = "rows" if rules.repeats == 1 else "results"
    return f"settled on {settled.judged} of {settled.due} {unit} at a risk of {100 * settled.risk:g}%"


def _standing(report: Report) -> str:
    statuses = Counter(gate.status for gate in report.gates)
    if report.verdict is None:
        return "no verdict until `evalspec merge` joins the shards"
    if report.verdict == "error":
        causes = [counted(len(report.errors), "error")] if report.errors else []
        causes += [f"{counted(statuses['failed'], 'gate')} missed"] if statuses["failed"] else []
        return "the run is incomplete" + (f": {', '.join(causes)}" if causes else "")
    if report.verdict == "failed":
        # After an early stop, the skipped gates are undecided rather than empty.
        gates = len(report.gates) - (0 if report.stopped else statuses["skipped"])
        missed = f"{statuses['failed']} of {counted(gates, 'gate')} missed"
        return f"{missed}, {_basis(report.settled, report.rules)}" if report.settled else missed
    if report.settled:
        warnings = f", with {counted(statuses['warned'], 'warning')}" if statuses["warned"] else ""
        return _basis(report.settled, report.rules) + warnings
    if statuses["warned"]:
        return f"with {counted(statuses['warned'], 'warning')}"
    if any(gate.max is not None for gate in report.gates):
        return "every scorer within its threshold"
    return "every scorer at or above its threshold"


def verdict_text(report: Report, *, has_exit_code: bool = True) -> str:
    return f"{outcome(report)}, {grounds(report)}" + f" (exit {report.exit_code})" * has_exit_code


def scorer_name(item: Gate | ScorerSummary) -> str:
    return item.scorer if item.group is None else f"{item.scorer} [{item.group}]"


def gate_name(gate: Gate) -> str:
    return scorer_name(gate) + ("" if gate.metric == "mean" else f" {gate.metric}")


def gate_value(gate: Gate) -> str:
    if gate.value is not None:
        return _gate_figure(gate, gate.value)
    return "skipped" if gate.status == "skipped" else f"no {'mean' if gate.metric == 'mean' else 'value'}"


def gate_threshold(gate: Gate) -> str:
    low, high = (None if limit is None else f"{limit:.{_decimals(gate)}f}" for limit in (gate.min, gate.max))
    if high is None:
        return low or ""
    return f"at most {high}" if low is None else f"{low} to {high}"


def gate_text(gate: Gate) -> str:
    threshold = gate_threshold(gate)
    prefix = "" if gate.min is None else "threshold "
    return f"{gate_name(gate)} {gate_value(gate)} ({prefix}{threshold})"


def gate_interval(gate: Gate) -> str:
    return interval_text(gate.interval) if gate.interval and gate.value is not None else ""


def gate_remarks(gate: Gate) -> list[str]:
    """What value and threshold do not say."""
    remarks = [gate.note] if gate.note else []
    if gate.bound is not None:
        remarks.append(f"could have reached {_gate_figure(gate, gate.bound)} at best")
    if gate.max_drop is not None and gate.value is not None:
        remarks.append(_drop_text(gate.drop, gate.max_drop, waived=gate.waived))
    for label, scores in (gate.confusion or {}).items():
        remarks.append(
            f"labelled {label}: " + ", ".join(f"{n} scored {score}" for score, n in scores.items())
        )
    if gate.reason and gate.status in ("failed", "warned"):
        remarks.append(gate.reason)
    return remarks


def mean_text(summary: ScorerSummary) -> str:
    return "no mean" if summary.mean is None else figure(summary.mean)


def counts_text(summary: ScorerSummary, direction: Direction | None) -> str:
    """An errored scorer has no mean, so its passes and failures are given even when they are zero."""
    yes, no = ("passed", "failed") if direction == "higher" or summary.scored else ("true", "false")
    counts = [f"{summary.scored} scored"] if summary.scored else []
    if summary.passed or summary.failed or (summary.errors and not summary.scored):
        counts += [f"{summary.passed} {yes}"] if summary.passed or not summary.scored else []
        counts.append(f"{summary.failed} {no}")
    counts += [counted(summary.errors, "error")] if summary.errors else []
    counts += [f"{summary.skipped} skipped"] if summary.skipped else []
    return ", ".join(counts) or "no rows"


def has_repeats(report: Report) -> bool:
    return report.rules.repeats > 1 or report.rules.trials


def row_name(row: RowResult, report: Report) -> str:
    return f"{row.id} ({repeat_name(row, report.rules)})" if has_repeats(report) else row.id


def repeat_name(row: RowResult, rules: Rules) -> str:
    """A trial goes by its own value, which outlasts a reordering of the dataset."""
    if rules.trial_column is None:
        return f"repeat {row.repeat}"
    from evalspec.datasets.ids import label

    trial = f"trial {label(row.row.get(rules.trial_column), rules.trial_column)}"
    return trial if rules.repeats == 1 else f"{trial}, repeat {row.repeat % rules.repeats}"


def score_number(score: Score) -> str:
    number = score.value if score.measured is None else score.measured
    return "" if number is None or isinstance(number, bool) else f"{number:.10g}"


def score_word(word: str, score: Score) -> str:
    return f"{word} {score_number(score)}".rstrip()


def score_text(word: str, score: Score) -> str:
    """Such as `failed: no refund` or `scored 0.4`."""
    return f"{word}: {score.reason}" if score.reason else word


def score_lines(name: str, word: str, score: Score) -> list[tuple[str, str]]:
    """A name and a text for the score, or for each of its row's checks that failed."""
    failed = [
        (f"{name}, check {number} ({check.label})", score_text("failed", check.score))
        for number, check in enumerate(score.checks or (), 1)
        if check.score.status == "failed"
    ]
    if len(failed) > _MOST_CHECKS:
        failed[_MOST_CHECKS:] = [(name, f"failed in {counted(len(failed) - _MOST_CHECKS, 'more check')}")]
    return failed or [(name, score_text(word, score))]


def usage_text(usage: Usage) -> str:
    tokens = {"input": usage.input_tokens, "output": usage.output_tokens}
    parts = [f"{count:,} {kind} tokens" for kind, count in tokens.items() if count is not None]
    parts += [] if usage.cost is None else [f"cost {cost_text(usage)}"]
    return ", ".join(parts)


def cost_text(usage: Usage) -> str:
    if usage.cost is None:
        return "unknown"
    return f"{usage.cost:.6f}".rstrip("0").rstrip(".") + (" (estimated)" if usage.estimated else "")


def _decimals(gate: Gate) -> int:
    is_count = gate.metric == "sum" and decimals_of(gate.value, gate.bound) == 0
    return max(0 if is_count else 2, decimals_of(gate.min, gate.max))


def _gate_figure(gate: Gate, value: float) -> str:
    missed = [gate.min] if gate.min is not None and value < gate.min else []
    missed += [gate.max] if gate.max is not None and value > gate.max else []
    return figure(value, unlike=missed, decimals=_decimals(gate))


def _drop_text(drop: float | None, max_drop: float, *, waived: bool) -> str:
    decimals = max(2, decimals_of(max_drop))
    limit = f"max_drop {max_drop:.{decimals}f}"
    if drop is None:
        return f"{limit} {'waived' if waived else 'not checked'}"
    if drop <= 0:
        return f"no drop from the baseline ({limit})"
    fall = figure(drop, unlike=[max_drop] if drop > max_drop else [], decimals=decimals)
    return f"dropped {fall} from the baseline ({limit})"
