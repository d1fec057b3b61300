"""Which `max_drop` a run may leave unchecked: only one that its base does not have."""

from collections.abc import Mapping
from pathlib import Path

from evalspec.compiler.source.nodes import display_path
from evalspec.diff.base_thresholds import base_thresholds
from evalspec.errors import EvalspecError
from evalspec.gates.baseline import drop_limits, why_unchecked
from evalspec.gates.table import definition
from evalspec.plan import Threshold
from evalspec.results import Gate, Report, Rules


class Waivers:
    def __init__(
        self, suite: Path, variant: str | None, params: Mapping[str, str], base: str, branch: str
    ) -> None:
        self._suite, self._params, self._base, self._branch = suite, params, base, branch
        self._variant = variant

    def are_needed(self, rules: Rules, baseline: Report | None) -> bool:
        """Whether the run takes `--no-baseline`. Raises EvalspecError where that would waive too much."""
        limits = drop_limits(rules.thresholds)
        causes = {each: why_unchecked(each, baseline, rules) for each in limits}
        inherited = self._inherited(limits)
        for threshold in inherited:
            if causes[threshold]:
                raise self._refusal(threshold.scorer, causes[threshold])
        return not inherited or len(inherited) < len(limits)

    def check(self, report: Report) -> None:
        """Whether enough rows pair can show only after the run."""
        waived = [gate for gate in report.gates if gate.waived]
        limits = drop_limits(report.rules.thresholds) if waived else []
        inherited = set(map(_identity, self._inherited(limits)))
        for gate in waived:
            if _identity(gate) in inherited:
                raise self._refusal(gate.scorer, gate.note)

    def _inherited(self, limits: list[Threshold]) -> list[Threshold]:
        if not (limits and self._base):
            return limits
        earlier = base_thresholds(self._base, self._suite, self._params, self._variant)
        if earlier is None:
            return limits
        known = set(map(_identity, drop_limits(earlier)))
        return [each for each in limits if _identity(each) in known]

    def _refusal(self, scorer: str, cause: str | None) -> EvalspecError:
        run = display_path(self._suite) + (f", variant {self._variant}" if self._variant else "")
        return EvalspecError(
            f"in {run}, the `max_drop` of {scorer} cannot be checked: {cause}",
            f"Run this workflow on {self._branch} to make a baseline, then run this job again. "
            "To go without the check, set the input `no-baseline`.",
        )


def _identity(item: Threshold | Gate) -> tuple[str, str | None, str]:
    return item.scorer, definition(item.group), item.metric
