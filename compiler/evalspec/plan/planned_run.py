"""One of the runs of a command, and the name that its files go by."""

import os
import re
from pathlib import Path

from msgspec import Struct

from evalspec.errors import EvalspecError
from evalspec.plan.fingerprints import digest
from evalspec.plan.model import Plan

_LONGEST_PART = 80


class PlannedRun(Struct, frozen=True, kw_only=True):
    file: Path
    suite: str
    variant: str | None
    plan: Plan | None
    problem: EvalspecError | None
    """Why there is no plan."""
    public_problem: str | None = None
    """The same for a report: without the suite's own lines, which may spell out a key."""

    def checked_plan(self) -> Plan:
        if self.plan is None:
            assert self.problem is not None
            raise self.problem
        return self.plan

    @property
    def report_name(self) -> str:
        """Its file in a folder of reports. It is the same in every checkout, so that reports pair by it."""
        here = Path.cwd()
        top = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
        path = os.path.relpath(self.file, top) if self.file.anchor == top.anchor else str(self.file)
        path = re.sub(r"\.ya?ml$", "", path).replace(os.sep, "/")
        # A dot stands for a slash, so a path with dots of its own needs its digest.
        name = f"{path}-{digest(path)[:8]}" if "." in path else path
        variant = f"@{file_name_part(self.variant)}" if self.variant else ""
        return f"{file_name_part(name.replace('/', '.'))}{variant}.json"


def file_name_part(text: str) -> str:
    """The text if every file system takes it. Otherwise a digest keeps apart what would look the same."""
    safe = re.sub(r"[^\w.,=+-]+", "-", text, flags=re.ASCII)[-_LONGEST_PART:].lstrip(".-")
    return text if safe == text else f"{safe}-{digest(text)[:8]}".lstrip("-")
