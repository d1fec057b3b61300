"""What changed in a gate, and whether that can make it easier to pass. No user code runs."""

from evalspec.diff.model import EFFECTS, Change, Diff, Effect, SuiteDiff
from evalspec.diff.revisions import diff_files, diff_since

__all__ = ["EFFECTS", "Change", "Diff", "Effect", "SuiteDiff", "diff_files", "diff_since"]
