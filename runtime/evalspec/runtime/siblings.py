"""What a run knows of the other runs of its command."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evalspec.kinds import Context
from evalspec.plan import Plan
from evalspec.runtime.journal.store import new_run_name
from evalspec.services.pacer import Pacer

if TYPE_CHECKING:
    from evalspec.services.http import Throttles
    from evalspec.workers.price_worker import PriceWorker


class Siblings:
    """By default there are none."""

    def __init__(self, plans: Sequence[Plan] = (), outputs: Sequence[Path] = (), at_once: int = 1) -> None:
        self.run_name = new_run_name()
        """The same in the store of each, which is how `--resume` knows that they ran together."""
        self.outputs = outputs
        self.at_once = at_once
        self.git_commit = cache(_git_commit)
        self._plans = plans
        self._pacers: dict[float | None, Pacer] = {}

    def share_with(self, context: Context) -> None:
        # A `rate_limit` is written for a service, so six variants must not send six times as much.
        context.pacer = self._pacers.setdefault(context.plan.run.rate_limit, context.pacer)
        context.shared_throttles = lambda: self._throttles
        context.shared_price_worker = lambda: self._price_worker

    @cached_property
    def _throttles(self) -> "Throttles":
        from evalspec.services.http import Throttles

        return Throttles()

    @cached_property
    def _price_worker(self) -> "PriceWorker":
        from evalspec.workers.price_worker import PriceWorker

        return PriceWorker()

    def with_their_files(self, plan: Plan) -> Plan:
        """The plan as if it had read their suites and datasets, and its other variants' prompts."""
        files = dict.fromkeys(plan.files)
        for other in self._plans:
            names = {other.file, *other.dataset.files}
            if (other.folder, other.file) == (plan.folder, plan.file):
                names |= set(other.files) - {name for step in other.steps for name in step.code}
            if Path(other.folder).anchor == Path(plan.folder).anchor:
                paths = (os.path.relpath(Path(other.folder, name), plan.folder) for name in names)
                files |= dict.fromkeys(Path(path).as_posix() for path in paths)
        return replace(plan, files=tuple(files))


def _git_commit(folder: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, text=True).strip()
    return None
