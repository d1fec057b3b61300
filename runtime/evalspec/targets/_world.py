"""Gives each row and repeat a world of its own: `setup`, then the target, then `teardown`."""

import asyncio
from collections.abc import Coroutine
from time import perf_counter
from typing import Any, TypeVar

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target
from evalspec.results import Output
from evalspec.workers.pool import Seat

T = TypeVar("T")


class World(Target):
    takes_steps = True

    def __init__(self, target: Target, options: Options, context: Context) -> None:
        self._target = target
        self.open_files = target.open_files
        self._constants = context.constants
        self._env = {name: context.constants["env"].get(name) for name in context.plan.target.env}
        self._is_serial = context.plan.run.concurrency == 1
        functions = context.javascript if options.step.type == "javascript" else context.python
        self._setup = functions.add(options["setup"]) if "setup" in options else None
        self._teardown = functions.add(options["teardown"]) if "teardown" in options else None

    async def prepare(self) -> Any:
        return await self._target.prepare()

    def request(self, scope: Scope) -> Any:
        """The state differs from run to run, so the request holds what it is made from."""
        return {"row": scope["row"], "env": self._env, "settings": self._target.settings}

    async def send(self, request: Any, call: Call) -> Output:
        # Steps that an earlier run kept were taken in a world that is gone.
        call.forget()
        row, output = request["row"], None
        opening = asyncio.ensure_future(self._open(row, call))
        try:
            scope = self._constants | {"row": row, "state": await asyncio.shield(opening)}
            output = await call.make(self._target, self._target.request(scope))
        except PartialOutputError as error:
            output = error.output
            raise
        finally:
            state = await _to_the_end(self._close(opening, row, call))
            if output is not None and not isinstance(state, RowError):
                output.state = state
        if isinstance(state, RowError):
            raise PartialOutputError(f"teardown: {state}", output)
        return output

    async def _open(self, row: Any, call: Call) -> Any:
        if self._setup is None:
            return None
        started = perf_counter()
        try:
            state, _ = await self._setup.call(call.seat, (row,), {})
        except RowError as error:
            raise RowError(f"setup: {error}") from None
        call.waited += perf_counter() - started
        return state

    async def _close(self, opening: "asyncio.Future[Any]", row: Any, call: Call) -> Any:
        """The end state. An error is returned, so that it cannot hide one of the target's."""
        await asyncio.wait([opening])
        if opening.exception() is not None or self._teardown is None:
            return None
        seat, arguments, started = call.seat, (row, opening.result()), perf_counter()
        if self._is_serial and seat and seat.worker and seat.worker.calls:
            # An interrupted call still holds the worker's only thread.
            seat.worker.end()
        try:
            state, _ = await self._teardown.call(seat, arguments, {})
        except RowError as error:
            if seat and seat.lost_to:
                # The row is lost with its worker, but its files and databases are still there.
                await asyncio.gather(self._teardown.call(Seat(), arguments, {}), return_exceptions=True)
            return error
        call.waited += perf_counter() - started
        return state


async def _to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Finishes the work even if the run is interrupted meanwhile."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
