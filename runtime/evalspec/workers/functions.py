"""The suite's functions in one language. Kinds ask for theirs, and then the run starts their workers."""

import socket
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from evalspec.plan import Plan, Step
from evalspec.services.secrets.environment import Environment
from evalspec.workers.pool import Pool, Seat
from evalspec.workers.processes import Process
from evalspec.workers.worker import Worker


class Function:
    def __init__(self, owner: "Functions", index: int, reference: str, scorer: Step | None) -> None:
        self.reference = reference
        self.scorer = scorer
        self._owner = owner
        self._index = index

    def call(self, seat: Seat | None, args: Any, kwargs: Mapping[str, Any]) -> Awaitable[tuple[Any, float]]:
        """The result, and the seconds that the function itself took. Its faults are `RowError`s."""
        owner = self._owner
        own_seat = seat if owner.gives_seats else None
        return owner.pool.call(own_seat, self.reference, self._index, args, kwargs)


class Functions:
    pool: Pool
    takes_keywords = False
    """Whether the language passes arguments by name."""
    gives_seats = False
    """Rows have their seats in this language's workers, and in no other's."""
    needs_one_thread = False
    """A scorer reads what the agent left with its thread, and would not get that thread otherwise."""

    def __init__(self, plan: Plan, environment: Environment, echo: Callable[[str], object]) -> None:
        self._plan = plan
        self._folder = Path(plan.folder)
        self._environment = environment
        self._echo = echo
        self._functions: list[Function] = []

    def add(self, reference: str, *, scorer: Step | None = None) -> Function:
        """Any function that is no `scorer` belongs to the agent."""
        self._functions.append(Function(self, len(self._functions), reference, scorer))
        return self._functions[-1]

    @property
    def has_agent(self) -> bool:
        return any(each.scorer is None for each in self._functions)

    async def start(self) -> None:
        raise NotImplementedError

    async def close(self) -> None:
        if hasattr(self, "pool"):
            await self.pool.close()

    def may_read_agent_state(self, scorer: Step) -> bool:
        """Whether the scorer shares a module, a log or a file with the agent, which must then have run."""
        if not (self.has_agent and self._holds(scorer)):
            return False
        shared = self._files(scorer) & self._files(self._plan.target)
        return any(file.stat().st_size for file in shared) or self._shares_otherwise(scorer)

    def may_watch_agent(self, scorer: Step) -> bool:
        """Whether the scorer can see anything that the agent's last call left behind, in a module or not."""
        return self._holds(scorer) and (self.may_read_agent_state(scorer) or self._reaches_outside(scorer))

    def remembers_rows(self, scorer: Step) -> bool:
        """Whether its score may rest on the rows that it has scored before."""
        return False

    def _holds(self, scorer: Step) -> bool:
        return any(each.scorer is scorer for each in self._functions)

    def _reaches_outside(self, scorer: Step) -> bool:
        raise NotImplementedError

    def _shares_otherwise(self, scorer: Step) -> bool:
        """Whether it may reach the agent's state through something that is none of their files."""
        raise NotImplementedError

    def _launch(self, channel: socket.socket) -> Process:
        raise NotImplementedError

    async def _start_pool(self, load_request: dict[str, Any], *, may_spread: bool) -> Worker:
        settings = self._plan.run

        def start_worker(on_load: Callable[[bool], None]) -> Worker:
            ours, theirs = socket.socketpair()
            on_variables = self._environment.protect_ambient
            return Worker(self._launch(theirs), ours, load_request, settings, on_variables, on_load)

        self.pool = Pool(start_worker, settings, may_spread=may_spread)
        return await self.pool.start()

    def _files(self, *steps: Step) -> set[Path]:
        return {self._folder / name for step in steps for name in step.code}

    def _is_private(self, function: Function) -> bool:
        """A scorer's file is kept from the agent, unless the agent is in it or another scorer imports it."""
        file = self._own_file(function)
        if function.scorer is None or file is None or not self.has_agent:
            return False
        for other in self._functions:
            is_same_file = self._own_file(other) == file
            if other.scorer is None and is_same_file:
                return False
            if other.scorer is not None and not is_same_file and file in other.scorer.code:
                return False
        return True

    def _own_file(self, function: Function) -> str | None:
        return function.reference.rpartition(":")[0]
