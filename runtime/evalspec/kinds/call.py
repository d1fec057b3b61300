"""The context of one call: a row's call to its target, or to one of its judges."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from evalspec.results import Usage
from evalspec.services.timing import Timing

if TYPE_CHECKING:
    from evalspec.services.tracing.collector import Watch
    from evalspec.workers.pool import Seat

T = TypeVar("T")
Result_co = TypeVar("Result_co", covariant=True)


class Sender(Protocol[Result_co]):
    takes_steps: bool

    async def send(self, request: Any, call: Call) -> Result_co: ...


class Call(Timing):
    """A call is made of steps: each a juror, a turn or a reply in a tool loop. The runtime implements it."""

    seat: Seat | None = None
    """The row's place in the worker that runs the agent."""
    watch: Watch | None = None
    """For a traced target, where the spans of this request go."""
    usage: Usage | None = None
    """What was given to `spend` so far."""

    async def make(self, kind: Sender[T], request: Any, narrow: Callable[[T], None] | None = None) -> T:
        """Sends a request. Unless the kind `takes_steps` of its own, that is one step.

        `narrow` takes out of the result what earlier calls did, before its usage is counted.
        """
        raise NotImplementedError

    async def step(
        self, ask: Callable[[], Awaitable[T]], shape: type[T], *, key: Any = None, is_latency: bool = True
    ) -> T:
        """Counts and times one paid request.

        With a `key` that holds all that the reply depends on, the reply is journalled. A later run then gets
        it back as a `shape`, and does not ask. Nothing is journalled if `ask` raises.
        """
        raise NotImplementedError

    def spend(self, usage: Usage | None, model: str | None = None) -> None:
        """Counts a reply's tokens and cost towards the run and its budget. A `model` always has a cost."""
        raise NotImplementedError

    def void(self, reason: str) -> None:
        """Makes the row an error whose output is never reused, even after it was scored."""
        raise NotImplementedError

    def forget(self) -> None:
        """Drops this call's journalled steps, which would only lead to the same error again."""
        raise NotImplementedError
