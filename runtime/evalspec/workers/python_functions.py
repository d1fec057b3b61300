"""The suite's Python functions, and the interpreter that runs them."""

import os
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalspec.errors import FatalError
from evalspec.plan import Plan, Step
from evalspec.services.secrets.environment import Environment
from evalspec.workers.functions import Function, Functions
from evalspec.workers.interpreters import import_advice
from evalspec.workers.processes import Process, WorkerProcess
from evalspec.workers.sharing import (
    async_names,
    has_thread_locals,
    imported_packages,
    keeps_state,
    may_meet,
    reaches_outside,
    remembers_rows,
)
from evalspec.workers.worker import LoadError

if TYPE_CHECKING:
    from evalspec.workers.in_process import BorrowedProcess

_SCRIPT = str(Path(__file__).with_name("python") / "start.py")


class PythonFunctions(Functions):
    takes_keywords = True

    def __init__(
        self, plan: Plan, environment: Environment, python: str | None, echo: Callable[[str], object]
    ) -> None:
        """Without `python`, the caller is a program that may have imported the suite's modules already."""
        super().__init__(plan, environment, echo)
        self._python = python
        self._libraries: list[str] = []
        self._host: BorrowedProcess | None = None

    async def start(self) -> None:
        _drop_stale_bytecode(self._files(*self._plan.steps))
        scorers = [each.scorer for each in self._functions if each.scorer]
        may_compare_rows = keeps_state(self._files(*scorers))
        self.needs_one_thread = self._plan.run.concurrency > 1 and any(
            map(self._misses_thread, self._functions)
        )
        request = self._load_request() | {"scorers_take_turns": may_compare_rows}
        if self._python is None:
            self._borrow_this_process(request)
        may_spread = not (self.has_agent or self._host or may_compare_rows)
        try:
            self._libraries = (await self._start_pool(request, may_spread=may_spread)).libraries or []
        except LoadError as error:
            if error.missing_module is None:
                raise
            raise FatalError(
                f"{error} {import_advice(self._python or sys.executable, self._folder)}"
            ) from None
        self.pool.has_lanes = any(
            self.may_read_agent_state(each) and self.may_watch_agent(each) for each in scorers
        )
        if self.needs_one_thread:
            self.pool.take_one_row_at_a_time()

    async def close(self) -> None:
        await super().close()
        if self._host:
            self._host.give_back()

    def may_watch_agent(self, scorer: Step) -> bool:
        return super().may_watch_agent(scorer) and not all(
            self._is_pure(each) for each in self._functions if each.scorer is scorer
        )

    def remembers_rows(self, scorer: Step) -> bool:
        return remembers_rows(self._files(scorer), scorer.options["function"].rpartition(":")[2])

    def _is_pure(self, function: Function) -> bool:
        from evalspec.workers.purity import is_pure

        file, name = self._own_file(function), function.reference.rpartition(":")[2]
        return file is not None and is_pure(name, self._folder / file, self._files(*self._plan.steps))

    def _misses_thread(self, function: Function) -> bool:
        """Sync and async functions run on different threads, so each has its own `threading.local`."""
        if function.scorer is None:
            return False
        if not has_thread_locals(self._files(function.scorer) & self._files(self._plan.target)):
            return False
        agents = [each for each in self._functions if each.scorer is None]
        return any(self._is_async(each) != self._is_async(function) for each in agents)

    def _is_async(self, function: Function) -> bool:
        name = function.reference.rpartition(":")[2].rpartition(".")[2]
        return name in async_names(self._files(function.scorer or self._plan.target))

    def _shares_otherwise(self, scorer: Step) -> bool:
        agents = {_package(each.reference) for each in self._functions if each.scorer is None}
        foreign = self._foreign_packages(scorer)
        if foreign & agents or foreign - set(self._libraries):
            return True
        return may_meet(self._files(scorer), self._files(self._plan.target))

    def _reaches_outside(self, scorer: Step) -> bool:
        return reaches_outside(self._files(scorer))

    def _foreign_packages(self, scorer: Step) -> set[str]:
        """Those that it imports, beside the standard library and the files that the compiler found."""
        packages = imported_packages(self._files(scorer)) | {_package(scorer.options["function"])}
        own = {part.removesuffix(".py") for file in self._files(scorer) for part in file.parts}
        return packages - own - sys.stdlib_module_names - {""}

    def _load_request(self) -> dict[str, Any]:
        scorers = [each.scorer for each in self._functions if each.scorer and self.has_agent]
        return {
            "roots": [os.path.realpath(self._folder / root) for root in (".", *self._plan.python_path)],
            "functions": [
                {
                    "reference": each.reference,
                    "is_scorer": bool(each.scorer),
                    "private": self._is_private(each),
                }
                for each in self._functions
            ],
            "is_traced": self._plan.target.is_traced and self._plan.target.type == "python",
            "packages": sorted(set().union(*map(self._foreign_packages, scorers))),
            "concurrency": 1 if self.needs_one_thread else self._plan.run.concurrency,
            "timeout": self._plan.run.timeout,
            "import_timeout": self._plan.run.import_timeout,
        }

    def _own_file(self, function: Function) -> str | None:
        place = function.reference.rpartition(":")[0]
        if place.endswith(".py"):
            return place
        code = (function.scorer or self._plan.target).code
        return next((name for name in code if f"/{name}".endswith(f"/{place.replace('.', '/')}.py")), None)

    def _borrow_this_process(self, request: dict[str, Any]) -> None:
        from evalspec.workers.in_process import BorrowedProcess, is_imported_here

        files = self._files(*self._plan.steps)
        packages = imported_packages(files) | {_package(each.reference) for each in self._functions}
        if is_imported_here(map(str, files), packages):
            self._host = BorrowedProcess(request, self._environment.variables)

    def _launch(self, channel: socket.socket) -> Process:
        if self._host:
            from evalspec.workers.in_process import WorkerThreads

            return WorkerThreads(channel, self._host)
        python = self._python or sys.executable
        variables = {**self._environment.variables, "PYTHONIOENCODING": "utf-8:backslashreplace"}
        if self._python is None:
            # The calling program's own path, which pytest and notebooks add to.
            variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        elif python != sys.executable:
            # As if its environment were activated, for the programs that the agent starts.
            variables["PATH"] = os.pathsep.join([os.path.dirname(python), variables.get("PATH", os.defpath)])
        return WorkerProcess([python, "-u", _SCRIPT], channel, variables, self._environment, self._echo)


def _drop_stale_bytecode(files: Iterable[Path]) -> None:
    """Python would run the old code after an edit that keeps a file's size and the second of its time."""
    for file in files:
        with suppress(OSError):
            status = file.stat()
            for cached in file.parent.glob(f"__pycache__/{escape(file.stem)}.*.pyc"):
                if cached.stat().st_mtime_ns <= max(status.st_mtime_ns, status.st_ctime_ns):
                    cached.unlink()


def _package(reference: str) -> str:
    """The top-level package of `module:name`. A file has none."""
    place = reference.rpartition(":")[0]
    return "" if place.endswith(".py") else place.partition(".")[0]
