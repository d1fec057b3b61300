"""Whose fault it is when a template reads something that is not there, and the limit on its size."""

from collections.abc import Collection, Sequence

from evalspec.errors import EvalspecError, FatalError, NotProducedError, RowError
from evalspec.language.expr.access import output_fault, row_fault

MAX_OUTPUT = 20_000_000


def missing(path: Sequence[str], roots: Collection[str]) -> EvalspecError:
    """`path` ends at the step that had no value; `roots` are the names that its container came from."""
    label = ".".join(path)
    if path[0] == "env":
        return FatalError(
            f"the environment variable {path[-1]} is not set. Export it, or put it in a .env file."
        )
    if path[0] == "output" and len(path) > 1 and (len(path) == 2 or path[1] == "usage"):
        return output_fault(".".join(path[1:]))
    if set(roots) == {"output"}:
        return NotProducedError(f"the agent gave no `{label}`")
    return row_fault(label) if "row" in roots else RowError(f"`{label}` has no value")


def check_output_size(size: int) -> None:
    if size > MAX_OUTPUT:
        raise RowError(f"the template builds more than {MAX_OUTPUT:,} characters. Shorten it or its data.")
