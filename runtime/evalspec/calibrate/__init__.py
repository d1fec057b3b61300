"""Thresholds that a good version of the agent will not miss by chance."""

from evalspec.calibrate.model import Calibration, Suggestion
from evalspec.calibrate.search import calibrate

__all__ = ["Calibration", "Suggestion", "calibrate"]
