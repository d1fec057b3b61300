"""Plan in, report out."""

from evalspec.runtime.api import run, run_async
from evalspec.runtime.options import RunOptions

__all__ = ["RunOptions", "run", "run_async"]
