"""A suite's text in, a plan out. It opens no socket, reads no secret and imports no user code."""

from evalspec.compiler.checks.where import check_condition
from evalspec.compiler.diagnostics import Diagnostic, InvalidSuiteError, Position, render_diagnostics
from evalspec.compiler.discovery import check_paths, find_suites
from evalspec.compiler.pipeline import Compilation, check_suite, compile_suite

__all__ = [
    "Compilation",
    "Diagnostic",
    "InvalidSuiteError",
    "Position",
    "check_condition",
    "check_paths",
    "check_suite",
    "compile_suite",
    "find_suites",
    "render_diagnostics",
]
