"""Which columns of a row each part of a suite can see."""

from collections.abc import Iterable

from evalspec.compiler.languages import reads
from evalspec.compiler.nodes import Node
from evalspec.plan.columns import USUAL_COLUMNS

Columns = frozenset[str]
WHOLE_ROW = "\0"
"""Stands among the columns for all of them."""

# A kind that is in neither table is taken to see the whole row.
_READS_ONLY_ITS_OPTIONS = (
    *("contains", "equals", "expr", "json", "no_pii", "number", "regex", "similar", "tool_calls"),
    *("http", "recorded"),
)
_UNLESS_GIVEN: dict[str, dict[str, tuple[str, ...]]] = {
    "python": {"args": (WHOLE_ROW,)},
    "command": {"input": (WHOLE_ROW,)},
    "openai": {"input": ("messages",)},
    "orq_agent": {"input": ("messages",)},
    "orq_deployment": {"input": ("messages",)},
    "judge": USUAL_COLUMNS,
    "orq_evaluator": {"query": USUAL_COLUMNS["input"], "reference": USUAL_COLUMNS["expected"]},
}


def named_columns(node: Node) -> Columns:
    """Those that the expressions and templates in or below a node read."""
    return frozenset(read[1] if read[1:] else WHOLE_ROW for read in reads(node) if read[0] == "row")


def default_columns(step: Node) -> Columns:
    """Those that a target or scorer takes without naming them."""
    kind = step.get("type")
    if kind in _READS_ONLY_ITS_OPTIONS or (kind == "judge" and "rubric" not in step):
        return frozenset()
    defaults = _UNLESS_GIVEN.get(kind, {"": (WHOLE_ROW,)})
    return frozenset(name for option, names in defaults.items() if option not in step for name in names)


def step_columns(steps: Iterable[Node]) -> Columns:
    return frozenset(name for step in steps for name in named_columns(step) | default_columns(step))


def shared(some: Columns, others: Columns) -> Columns:
    if WHOLE_ROW in some:
        return others
    return some if WHOLE_ROW in others else some & others


def columns_text(columns: Columns) -> str:
    return "the whole row" if WHOLE_ROW in columns else ", ".join(f"row.{name}" for name in sorted(columns))
