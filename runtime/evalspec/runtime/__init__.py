"""Plan in, report out."""

from evalspec.runtime.api import run, run_async
from evalspec.runtime.settings import RunOptions

__all__ = ["RunOptions", "run", "run_async"]
