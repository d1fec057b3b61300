"""Two runs, row by row: what changed, and whether chance could explain it."""

from evalspec.compare.model import Comparison, RowChange, RunName, ScorerChange
from evalspec.compare.runs import compare

__all__ = ["Comparison", "RowChange", "RunName", "ScorerChange", "compare"]
