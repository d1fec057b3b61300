"""A scorer's block to its `Scorer`: what it returns, and whether the target gives what it needs."""

from collections.abc import Mapping

from evalspec.compiler.build.steps import build_step
from evalspec.compiler.diagnostics import listing
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.kinds.scales import bounds_of
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.source.python_files import PythonFiles
from evalspec.compiler.workspace import Workspace
from evalspec.plan import ALL_SCORERS, Bounds, Returns, Scorer

_SHARED_OPTIONS = ("description", "when", "negate", "cutoff")


def build_scorer(
    workspace: Workspace, files: PythonFiles, block: Node, unreported: Mapping[str, list[str]]
) -> Scorer:
    for field in block.schema.get("x-reads", ()):
        if field in unreported:
            message = f"`{block.get('type')}` reads `output.{field}`, which the target does not report"
            fix = f"give the target {listing(unreported[field])}" if unreported[field] else None
            workspace.report(block["type"], "unreported", message, fix)
    returns, bounds = rules_of(block).score()
    cutoff = bounds_of(block.get("cutoff")) if "cutoff" in block else None
    if not block.faulty:
        _check_conversion(workspace, block, returns, bounds, cutoff)
    if cutoff is not None:
        returns, bounds = "boolean", None
    return Scorer(
        step=build_step(workspace, files, block, _SHARED_OPTIONS),
        returns=returns,
        range=bounds,
        description=block.get("description"),
        when=block.get("when"),
        negate=block.get("negate", False),
        cutoff=cutoff,
        tools=_tools(block),
    )


def known_scorers(workspace: Workspace, root: Node, built: dict[str, Scorer]) -> dict[str, Scorer | None]:
    """Every scorer's name. One with a mistake in its options may return anything."""
    if "scorers" not in root:
        return {}
    section = root["scorers"]
    if not section.entries and not section.faulty:
        fix = "add one, such as `answered: {type: expr, assert: len(output.answer) > 0}`"
        workspace.report(section.label, "no-scorer", "the suite has no scorer", fix)
    if ALL_SCORERS in section:
        message = f"`{ALL_SCORERS}` is reserved for the rows that pass every boolean scorer"
        workspace.report(section[ALL_SCORERS].label, "reserved", message, "give this scorer another name")
    known = {name: None if section[name].faulty else scorer for name, scorer in built.items()}
    return known | dict.fromkeys(sorted(section.faulty or ()))


def check_limits(
    workspace: Workspace, block: Node, values: Bounds, what: str, *, must_bite: bool = True
) -> None:
    """Holds the `min` and `max` of a threshold or cutoff against the `values` that there can be."""
    low, high = block.get("min"), block.get("max")
    lowest = -float("inf") if values.min is None else values.min
    highest = float("inf") if values.max is None else values.max
    extent = f"from {lowest:g} to {highest:g}" if values.max is not None else f"at least {lowest:g}"
    for key, limit in (("min", low), ("max", high)):
        if limit is not None and not lowest <= limit <= highest:
            fix = f"did you mean {limit / 100:g}?" if highest == 1 and 1 < limit <= 100 else None
            workspace.report(block[key], "out-of-range", f"{what} is {extent}, and never {limit:g}", fix)
            return
    if low is not None and high is not None and low > high:
        workspace.report(block["min"], "cannot-pass", f"`min` is above `max` ({high:g})", "swap them")
    elif must_bite and low in (None, lowest) and high in (None, highest) and (low, high) != (None, None):
        key, fix = ("max", "lower it") if low is None else ("min", "raise it")
        workspace.report(
            block[key], "cannot-fail", f"this cannot fail: {what} is always {extent}", f"{fix}, or remove it"
        )


def _check_conversion(
    workspace: Workspace, block: Node, returns: Returns, bounds: Bounds | None, cutoff: Bounds | None
) -> None:
    if cutoff is not None and returns == "boolean":
        message = "`cutoff` needs a number, and this scorer gives a boolean"
        fix = "add `returns: number`, or remove it" if "returns" in block else "remove it"
        workspace.report(block["cutoff"].label, "conflict", message, fix)
    elif cutoff is not None:
        check_limits(workspace, block["cutoff"], bounds or Bounds(), "the score")
    elif block.get("negate") and returns == "number":
        message = "`negate` needs a boolean, and this scorer gives a number"
        workspace.report(
            block["negate"].label, "conflict", message, "add a `cutoff`, or use `max` in the threshold"
        )


def _tools(block: Node) -> tuple[str, ...]:
    names = {tool for _, node in block.walk() if node.checked for tool in node.checked.tools}
    return tuple(sorted({*names, *rules_of(block).tools()}))
