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
    from evalspec.services.http import HttpClient, Throttles
    from evalspec.services.tracing.collector import Collector
    from evalspec.workers.functions import Functions
    from evalspec.workers.price_worker import PriceWorker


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
        self.workers: list[Functions] = []
        """For each language in which the suite has functions."""
        self.folder = Path(plan.folder)
        self.environment = Environment(self.folder)
        self.environment.protect_params(plan.params)
        self.pacer = Pacer(plan.run.rate_limit)
        self.shared_throttles: Callable[[], Throttles | None] = lambda: None
        self.shared_price_worker: Callable[[], PriceWorker | None] = lambda: None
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

        throttles = self.shared_throttles()
        return HttpClient(
            self.plan.run, self.pacer, throttles=throttles, variables=self.environment.variables
        )

    @cached_property
    def python(self) -> Functions:
        from evalspec.workers.interpreters import find_python
        from evalspec.workers.python_functions import PythonFunctions

        python = find_python(self._python) if self._python else None
        self.workers.append(PythonFunctions(self.plan, self.environment, python, self._echo))
        return self.workers[-1]

    @cached_property
    def javascript(self) -> Functions:
        from evalspec.workers.node_functions import NodeFunctions

        self.workers.append(NodeFunctions(self.plan, self.environment, self._echo))
        return self.workers[-1]

    @cached_property
    def price_worker(self) -> PriceWorker:
        from evalspec.workers.price_worker import PriceWorker

        return self.shared_price_worker() or PriceWorker()

    @cached_property
    def spans(self) -> Collector:
        from evalspec.services.tracing.collector import Collector

        return Collector()

    async def await_late_spans(self) -> None:
        if "spans" in vars(self):
            await self.spans.linger()

    async def close(self) -> None:
        if "spans" in vars(self):
            await self.spans.close()
        if "http" in vars(self):
            await self.http.close()
        if "price_worker" in vars(self):
            await self.price_worker.close(self)
        for functions in self.workers:
            await functions.close()


def _to_stderr(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
