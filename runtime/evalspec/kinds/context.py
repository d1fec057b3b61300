"""What all the targets and scorers of one run share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.kinds.options import Options
from evalspec.plan import Plan, Step
from evalspec.services.pacer import Pacer
from evalspec.services.secrets.environment import Environment

if TYPE_CHECKING:
    from evalspec.services.http import HttpClient
    from evalspec.workers.functions import PythonFunctions


class Context:
    """The HTTP client and the workers start on first use, so an offline run loads neither."""

    def __init__(
        self,
        plan: Plan,
        python: str | PathLike[str] | None = None,
        echo: Callable[[str], object] | None = None,
    ) -> None:
        """`python` and `echo` are the run's options."""
        self._python = python
        self._echo = echo or _to_stderr
        self.plan = plan
        self.folder = Path(plan.folder)
        self.environment = Environment(self.folder)
        self.environment.protect_params(plan.params)
        self.pacer = Pacer(plan.run.rate_limit)
        self.converses = "turns" in plan.target.options or "user" in plan.target.options
        """The target is called once for each turn of a conversation."""
        env = {name: self.environment.secret(name) for step in plan.steps for name in step.env}
        self.constants = {
            "params": plan.params,
            "env": {name: value for name, value in env.items() if value is not None},
        }

    def options(self, step: Step) -> Options:
        return Options(step, self.constants)

    @cached_property
    def http(self) -> HttpClient:
        from evalspec.services.http import HttpClient

        return HttpClient(self.plan.run, self.pacer)

    @cached_property
    def python(self) -> PythonFunctions:
        from evalspec.workers.functions import PythonFunctions
        from evalspec.workers.interpreters import find_python

        python = find_python(self._python) if self._python else None
        return PythonFunctions(self.plan, self.environment, python, self._echo)

    @property
    def has_workers(self) -> bool:
        return "python" in vars(self)

    async def close(self) -> None:
        if "http" in vars(self):
            await self.http.close()
        if self.has_workers:
            await self.python.close()


def _to_stderr(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
