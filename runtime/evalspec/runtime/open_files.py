"""Fits the calls in flight to the system's limit on open files."""

import sys
from contextlib import suppress

_FOR_OTHER_USES = 48


def affordable_concurrency(wanted: int, files_a_row: int) -> int:
    """Raises the limit as far as the system lets it, which the workers inherit."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _FOR_OTHER_USES + wanted * max(files_a_row, 2)
    if soft != resource.RLIM_INFINITY and soft < needed:
        with suppress(OSError, ValueError):
            raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        if files_a_row:
            return max(1, min(wanted, (soft - _FOR_OTHER_USES) // files_a_row))
    return wanted
