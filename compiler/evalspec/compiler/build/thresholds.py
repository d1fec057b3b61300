"""Thresholds in all their forms, and whether each can both pass and fail."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from evalspec.compiler.build.scorers import check_limits
from evalspec.compiler.diagnostics import suggestion
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.plan import ALL_SCORERS, Bounds, Dataset, Scorer, Threshold
from evalspec.plan.metrics import draws, is_percentile

_METRIC = re.compile(r"mean|sum|lowest|highest|worst_row|kappa|p[1-9][0-9]|pass[@^][1-9][0-9]{0,5}")
_METRIC_SYNONYMS = {"average": "mean", "avg": "mean", "median": "p50", "min": "lowest", "max": "highest"}


class Subjects(Struct, kw_only=True):
    """What thresholds are about. None stands for a part whose mistakes leave it unknown."""

    scorers: Mapping[str, Scorer | None]
    dataset: Dataset | None
    repeats: int | None


def threshold_sections(root: Node) -> Iterator[tuple[str | None, Node]]:
    """Each `thresholds` mapping, with the name of its group."""
    for group, block in ((None, root), *root.section("groups").items()):
        if "thresholds" in block:
            yield group, block["thresholds"]


def build_thresholds(workspace: Workspace, root: Node, subjects: Subjects) -> tuple[Threshold, ...]:
    thresholds: list[Threshold] = []
    for group, section in threshold_sections(root):
        for scorer, entry in section.entries.items():
            if _check_scorer(workspace, scorer, entry, subjects):
                built = (_build(workspace, scorer, group, each, subjects) for each in entry.items)
                thresholds += filter(None, built)
    return tuple(thresholds)


def check_can_fail(
    workspace: Workspace, root: Node, thresholds: tuple[Threshold, ...], subjects: Subjects
) -> None:
    """Asked only of a suite with no other mistake, as a threshold that was left out may be the one."""
    if not any(each.level == "error" and _has_limit(each, subjects) for each in thresholds):
        fix = "`warn` and `max_drop` alone gate nothing; add a threshold" if thresholds else "add a threshold"
        example = f"such as `{next(iter(subjects.scorers))}: 0.9`"
        workspace.report(
            root["thresholds"].label, "no-gate", "no threshold can fail this suite", f"{fix} {example}"
        )


def _has_limit(threshold: Threshold, subjects: Subjects) -> bool:
    values = _values(threshold, subjects)
    return threshold.min not in (None, values.min) or threshold.max not in (None, values.max)


def _check_scorer(workspace: Workspace, name: str, entry: Node, subjects: Subjects) -> bool:
    scorers = subjects.scorers
    if name == ALL_SCORERS:
        if scorers and all(each and each.returns == "number" for each in scorers.values()):
            message = f"`{ALL_SCORERS}` needs a boolean scorer, and this suite has none"
            workspace.report(entry.label, "metric", message, "give a scorer a `cutoff`, or gate each by name")
        return True
    if scorers and name not in scorers and entry.label.source.path != workspace.path:
        fix = f"if this suite removes that scorer, remove its threshold too, with `{name}: null`"
        workspace.report(entry.label, "unknown-scorer", f"unknown scorer `{name}`", fix)
    elif scorers and name not in scorers:
        workspace.report_unknown(entry.label, "scorer", name, [*scorers, ALL_SCORERS])
    return name in scorers


def _build(
    workspace: Workspace, scorer: str, group: str | None, node: Node, subjects: Subjects
) -> Threshold | None:
    block = node if isinstance(node.value, dict) else node.derive({"min": node.value})
    if block.faulty:
        return None
    limits = {key: float(block.get(key)) for key in ("min", "max", "max_drop") if key in block}
    threshold = Threshold(scorer=scorer, group=group, **(block.plain() | limits))
    if "max_drop" in block and "min" not in block:
        message = "`max_drop` needs a `min` beside it, which is what holds when there is no baseline"
        workspace.report(block["max_drop"].label, "missing-key", message, "add `min`")
    elif not limits:
        workspace.report(node.label, "missing-key", "this threshold has neither `min` nor `max`")
    if _check_metric(workspace, block, threshold, subjects):
        what, values = f"the {threshold.metric} of `{scorer}`", _values(threshold, subjects)
        check_limits(workspace, block, values, what, must_bite="max_drop" not in block)
        if threshold.max_drop is not None:
            _check_drop(workspace, block["max_drop"], values, what)
    return threshold


def _check_drop(workspace: Workspace, node: Node, values: Bounds, what: str) -> None:
    drop = node.value
    if values.min is not None and values.max is not None and drop >= values.max - values.min:
        fix = f"did you mean {drop / 100:g}?" if values.max == 1 else "lower it"
        workspace.report(node, "out-of-range", f"{what} can never drop by more than {drop:g}", fix)


def _check_metric(workspace: Workspace, block: Node, threshold: Threshold, subjects: Subjects) -> bool:
    metric, name = threshold.metric, threshold.scorer
    returns = "boolean" if name == ALL_SCORERS else getattr(subjects.scorers[name], "returns", None)
    place = block.entries.get("metric", block)
    is_recorded = subjects.dataset is None or subjects.dataset.trial is not None
    has_draws = metric.startswith("pass")
    if not _METRIC.fullmatch(metric):
        message = f"there is no metric `{metric}`"
        fix = suggestion(_METRIC_SYNONYMS.get(metric, metric), place.schema["examples"])
    elif has_draws and returns == "number":
        message = f"`{metric}` needs a boolean, and `{name}` gives a number"
        fix = "give the scorer a `cutoff`"
    elif is_percentile(metric) and returns == "boolean":
        message = f"`{metric}` needs a number, and `{name}` gives a boolean"
        fix = "use `mean`, its pass rate"
    elif has_draws and not is_recorded and subjects.repeats and draws(metric) > subjects.repeats:
        k = draws(metric)
        message = f"`{metric}` needs {k} results for each row, and `run.repeats` is {subjects.repeats}"
        fix = f"set `run: {{repeats: {k}}}`, or name the dataset's `trial` column"
    elif metric == "kappa" and "labels" not in block:
        message = "`kappa` needs `labels`"
        fix = "add an expression for the right verdict, such as `labels: row.label`"
    elif metric != "kappa" and "labels" in block:
        place, message, fix = block["labels"].label, "only `kappa` reads `labels`", "add `metric: kappa`"
    else:
        return True
    workspace.report(place, "metric", message, fix)
    return False


def _values(threshold: Threshold, subjects: Subjects) -> Bounds:
    """The values that the metric can take."""
    if threshold.metric == "kappa":
        return Bounds(-1, 1)
    scores = Bounds(0, 1)
    if threshold.scorer != ALL_SCORERS:
        scorer = subjects.scorers[threshold.scorer]
        if scorer is None or scorer.returns == "number":
            scores = (scorer and scorer.range) or Bounds()
    if threshold.metric != "sum":
        return scores
    least = 0 if scores.min is not None and scores.min >= 0 else None
    rows = subjects.dataset and subjects.dataset.row_count
    if least is None or scores.max is None or not rows:
        return Bounds(least)
    # A sum is that of one pass through the dataset, so repeats do not raise it.
    return Bounds(least, scores.max * rows)
