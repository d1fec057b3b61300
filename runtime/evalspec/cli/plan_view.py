"""The plans of a suite's runs as text, JSON, Markdown or GitHub annotations."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from evalspec.cli.annotations import annotation
from evalspec.cli.console import colour
from evalspec.compiler.masking import masked_plan
from evalspec.language.templates import as_text
from evalspec.phrases import clip, counted
from evalspec.plan import Bounds, Plan, Scorer, Threshold, fingerprints
from evalspec.reports.ansi import Pen
from evalspec.reports.escape import markdown_text, terminal_text

_VALUE_WIDTH = 90


def render(plans: list[Plan], output_format: str) -> str:
    if output_format == "json":
        records = [_record(plan) for plan in plans]
        return json.dumps(records[0] if len(records) == 1 else records, indent=2)
    views = [_view(plan, plans[0], output_format) for plan in plans]
    return "\n\n".join([*views, *_total(plans)])


def _record(compiled: Plan) -> dict[str, Any]:
    plan = masked_plan(compiled)
    record: dict[str, Any] = msgspec.to_builtins(plan)
    return record | {"calls": _calls(plan), "fingerprints": msgspec.to_builtins(fingerprints(compiled))}


def _view(plan: Plan, first: Plan, output_format: str) -> str:
    title = f"{plan.name} · {plan.variant}" if plan.variant else plan.name
    sections = _sections(plan)
    if plan is not first:
        shown = _sections(first)
        sections = [each for each in sections if each not in shown]
        sections.append([("the rest" if sections else "all", f"as in {first.variant}")])
    lines = [line for section in sections for line in section]
    if output_format == "markdown":
        rows = (f"| {label} | {markdown_text(text)} |" for label, text in lines)
        return "\n".join([f"### evalspec plan: {markdown_text(title)}", "", "| | |", "|---|---|", *rows])
    text = "\n".join(f"{label:8}{':' if label else ' '} {terminal_text(text)}" for label, text in lines)
    if output_format == "github":
        return annotation("notice", text, title=f"evalspec plan: {title}")
    return f"{Pen(colour()).heading(title)}\n{text}"


def _sections(plan: Plan) -> list[list[tuple[str, str]]]:
    """Each labelled line, with the options under it."""
    sections: list[list[tuple[str, str]]] = []
    for label, text in _lines(masked_plan(plan)):
        if label:
            sections.append([])
        sections[-1].append((label, text))
    return sections


def _total(plans: list[Plan]) -> Iterator[str]:
    if len(plans) > 1 and all(plan.dataset.row_count is not None for plan in plans):
        target, judge = (sum(_calls(plan)[name] for plan in plans) for name in ("target", "judge"))
        yield f"{len(plans)} runs make {target:,} calls to the target, and {judge:,} to judges"


def _calls(plan: Plan) -> dict[str, Any]:
    """Totals are null where the rows are remote. A `when` can lower them; tools and turns can raise them."""
    rows, repeats = plan.dataset.row_count, plan.run.repeats
    judges = sum(each.step.calls for name, each in plan.scorers.items() if name not in plan.row_checks)
    each = {"target": plan.target.calls, "judge": judges}
    in_rows = {"target": 0, "judge": sum(checks.calls for checks in plan.row_checks.values())}
    totals = {
        name: None if rows is None else (calls * rows + in_rows[name]) * repeats
        for name, calls in each.items()
    }
    return totals | {"per_row": {name: calls * repeats for name, calls in each.items()}}


def _lines(plan: Plan) -> Iterator[tuple[str, str]]:
    dataset, run = plan.dataset, plan.run
    if plan.params:
        yield "params", ", ".join(f"{name}={_shown(value)}" for name, value in plan.params.items())
    if dataset.row_count is None:
        yield (
            "rows",
            f"from the {dataset.type} dataset {dataset.options.get('name') or dataset.options.get('id')}",
        )
    else:
        yield "rows", f"{dataset.row_count:,} from {_shown(', '.join(dataset.files) or 'the suite')}"
    hidden = ("rows", "name", "id")
    yield from _options({name: value for name, value in dataset.options.items() if name not in hidden})
    yield "target", plan.target.type
    yield from _options(plan.target.options)
    for name, scorer in plan.scorers.items():
        yield "scorer", f"{name}: {scorer.step.type}, {_gives(scorer)}"
        yield from _options(({"when": scorer.when} if scorer.when else {}) | scorer.step.options)
        if name in plan.row_checks:
            checks = plan.row_checks[name]
            kinds = ", ".join(sorted({form.scorer.step.type for form in checks.forms}))
            yield "", f"  {counted(checks.count, 'check')}: {kinds}"
    for name, group in plan.groups.items():
        parts = (f"{word} {source}" for word, source in (("where", group.where), ("by", group.by)) if source)
        yield "group", f"{name}: {', '.join(parts)}"
    for threshold in plan.thresholds:
        yield "gate", _gate(threshold)
    settings = f"concurrency {run.concurrency}, timeout {run.timeout:g} s"
    settings += f", retries {run.retries}, repeats {run.repeats}"
    yield "run", settings + (f", at most {run.rate_limit:g} requests a minute" if run.rate_limit else "")
    limits = [f"{name} {limit:,}" for name, limit in msgspec.structs.asdict(run.budget).items() if limit]
    if limits:
        yield "budget", ", ".join(limits)
    for model, price in plan.prices.items():
        cached = "" if price.cached_input is None else f", cached input {price.cached_input:g}"
        yield (
            "price",
            f"{model}: input {price.input:g}{cached}, output {price.output:g}, for a million tokens",
        )
    variables = sorted({name for step in plan.steps for name in step.env})
    if variables:
        yield "env", ", ".join(variables)
    if plan.orq.upload:
        yield "upload", f"to orq.ai, as the Experiment {plan.orq.experiment or plan.name}"
    yield "calls", _call_summary(plan)


def _call_summary(plan: Plan) -> str:
    calls = _calls(plan)
    counts = calls["per_row"] if plan.dataset.row_count is None else calls
    text = f"{counts['target']:,} to the target, {counts['judge']:,} to judges"
    if plan.dataset.row_count is None:
        text += ", for each row"
    if plan.target.options.keys() & {"tools", "turns", "user"}:
        text += "; each further turn or tool step adds one"
    if any(scorer.when and scorer.step.calls for scorer in plan.scorers.values()):
        text += "; fewer where `when` skips a row"
    return text


def _options(options: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in options.items():
        yield "", f"  {name}: {_shown(value)}"


def _shown(value: Any) -> str:
    return clip(" ".join(as_text(value).split()), _VALUE_WIDTH)


def _gives(scorer: Scorer) -> str:
    if scorer.returns == "number":
        return "a number" + (f" from {scorer.range.min:g} to {scorer.range.max:g}" if scorer.range else "")
    return (f"passes {_limits(scorer.cutoff)}" if scorer.cutoff else "a boolean") + (
        ", negated" if scorer.negate else ""
    )


def _gate(threshold: Threshold) -> str:
    subject = threshold.scorer + (f" [{threshold.group}]" if threshold.group else "")
    drop = "" if threshold.max_drop is None else f", dropping at most {threshold.max_drop:g}"
    return f"{subject} {threshold.metric} {_limits(threshold)}{drop}" + (
        " (warn)" if threshold.level == "warn" else ""
    )


def _limits(limits: Bounds | Threshold) -> str:
    pairs = (("at least", limits.min), ("at most", limits.max))
    return " and ".join(f"{words} {limit:.15g}" for words, limit in pairs if limit is not None)
