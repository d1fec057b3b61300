"""A scorer's block to its `Scorer`: what it returns, and whether the target gives what it needs."""

from collections.abc import Mapping
from typing import Any

from evalspec.compiler.diagnostics import listing
from evalspec.compiler.nodes import Node
from evalspec.compiler.python_files import PythonFiles
from evalspec.compiler.schema_walk import marked
from evalspec.compiler.steps import build_step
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
    for option in block.entries.values() if block.get("negate") else ():
        if option.is_default and "x-negated-default" in option.schema:
            option.assign(option.schema["x-negated-default"])
    returns, bounds = _returns(workspace, block)
    cutoff = _bounds(block.get("cutoff")) if "cutoff" in block else None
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


def _returns(workspace: Workspace, block: Node) -> tuple[Returns, Bounds | None]:
    for rule in block.schema.get("x-returns", ()):
        if all(_meets_rule(block.get(option), wanted) for option, wanted in rule["if"].items()):
            extent = rule.get("range")
            if not isinstance(extent, str):
                return rule["returns"], extent and _bounds(extent)
            return rule["returns"], _range_option(workspace, block[extent]) if extent in block else None
    return "boolean", None


def _range_option(workspace: Workspace, option: Node) -> Bounds | None:
    values = option.plain()
    if option.faulty or not values:
        return None
    is_range = "min" in option.schema.get("properties", ())
    bounds = _bounds(values) if is_range else Bounds(float(min(values.values())), float(max(values.values())))
    if bounds.min is not None and bounds.max is not None and bounds.min >= bounds.max:
        message = "`min` must be below `max`" if is_range else "all of these give the same score"
        workspace.report(option.label, "value", message)
        return None
    return bounds


def _meets_rule(value: Any, wanted: Any) -> bool:
    if wanted is True:
        return value is not None and value is not False
    return bool(value == wanted)


def _bounds(limits: Mapping[str, float]) -> Bounds:
    return Bounds(**{key: float(limits[key]) for key in ("min", "max") if key in limits})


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
    for option in marked(block.schema, "x-tool-names"):
        for item in block[option].items if option in block else ():
            name = item.entries.get("name", item)
            if isinstance(name.value, str) and name.checked is None:
                names.add(name.value)
    return tuple(sorted(names))
