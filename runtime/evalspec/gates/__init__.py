"""From scores to a verdict."""

from evalspec.gates.baseline import check_baseline, check_pairing
from evalspec.gates.rules import rules_of
from evalspec.gates.tally import Judgement, Tally

__all__ = ["Judgement", "Tally", "check_baseline", "check_pairing", "rules_of"]
