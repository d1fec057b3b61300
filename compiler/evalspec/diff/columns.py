"""Which columns of a row each part of a suite can see."""

from evalspec.compiler.build.steps import default_columns
from evalspec.compiler.checks.languages import reads
from evalspec.compiler.source.nodes import Node

Columns = frozenset[str]
WHOLE_ROW = "\0"
"""Stands among the columns for all of them."""


def named_columns(node: Node) -> Columns:
    """Those that the expressions and templates in or below a node read."""
    return frozenset(read[1] if read[1:] else WHOLE_ROW for read in reads(node) if read[0] == "row")


def unnamed_columns(step: Node) -> Columns:
    """Those that a target or scorer takes without naming them."""
    defaults = default_columns(step).values()
    return frozenset(name for names in defaults for name in ([WHOLE_ROW] if names is True else names))


def step_columns(step: Node) -> Columns:
    return named_columns(step) | unnamed_columns(step)


def shared(some: Columns, others: Columns) -> Columns:
    if WHOLE_ROW in some:
        return others
    return some if WHOLE_ROW in others else some & others


def columns_text(columns: Columns) -> str:
    return "the whole row" if WHOLE_ROW in columns else ", ".join(f"row.{name}" for name in sorted(columns))
