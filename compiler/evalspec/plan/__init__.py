"""The plan: a checked suite, frozen and serialisable. It is all that the runtime knows of a suite."""

from evalspec.plan.fingerprints import Fingerprints, digest, fingerprints
from evalspec.plan.model import (
    ALL_SCORERS,
    STATE_FUNCTIONS,
    Bounds,
    Budget,
    ColumnType,
    Dataset,
    Group,
    OptionPath,
    OrqSettings,
    Plan,
    Price,
    Returns,
    RunSettings,
    Scorer,
    Step,
    Threshold,
)

__all__ = [
    "ALL_SCORERS",
    "STATE_FUNCTIONS",
    "Bounds",
    "Budget",
    "ColumnType",
    "Dataset",
    "Fingerprints",
    "Group",
    "OptionPath",
    "OrqSettings",
    "Plan",
    "Price",
    "Returns",
    "RunSettings",
    "Scorer",
    "Step",
    "Threshold",
    "digest",
    "fingerprints",
]
