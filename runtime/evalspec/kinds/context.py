"""What all the targets and scorers of one run share."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.kinds.options import Options
from evalspec.plan import Plan, Step
from evalspec.services.pacer import Pacer
from evalspec.services.secrets.environment import Environment

if TYPE_CHECKING:
    from evalspec.services.http import HttpClient
    from evalspec.services.user_code import UserCode


class Context:
    """The HTTP client and the threads for user code start on first use, so an offline run loads neither."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.folder = Path(plan.folder)
        self.environment = Environment(self.folder)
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
    def user_code(self) -> UserCode:
        from evalspec.services.user_code import UserCode

        return UserCode(self.folder, self.plan.python_path, self.plan.run.timeout)

    async def close(self) -> None:
        if "http" in vars(self):
            await self.http.close()
        if "user_code" in vars(self):
            self.user_code.close()
