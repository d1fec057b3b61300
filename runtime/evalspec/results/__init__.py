"""What a run produces: outputs, scores, gates and the report that holds them."""

from evalspec.results.output import Metered, Output, ToolCall, Usage, total_usage, whole_usage
from evalspec.results.report import (
    DatasetInfo,
    ErrorEntry,
    Gate,
    GateStatus,
    Report,
    Reuse,
    Rules,
    ScorerRule,
    ScorerSummary,
    Settlement,
    Shard,
    Stoppage,
    Verdict,
)
from evalspec.results.row import KeptStep, RowResult, Score, ScoreStatus, Vote
from evalspec.results.storage import StoredRows, load_report, save_report, write_atomically

__all__ = [
    "DatasetInfo",
    "ErrorEntry",
    "Gate",
    "GateStatus",
    "KeptStep",
    "Metered",
    "Output",
    "Report",
    "Reuse",
    "RowResult",
    "Rules",
    "Score",
    "ScoreStatus",
    "ScorerRule",
    "ScorerSummary",
    "Settlement",
    "Shard",
    "Stoppage",
    "StoredRows",
    "ToolCall",
    "Usage",
    "Verdict",
    "Vote",
    "load_report",
    "save_report",
    "total_usage",
    "whole_usage",
    "write_atomically",
]
