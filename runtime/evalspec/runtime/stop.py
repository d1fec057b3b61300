"""Why a run ends early, and how long the calls in flight may go on."""

from collections.abc import Callable

from evalspec.errors import FatalError
from evalspec.runtime.budget import BudgetSpentError

# Long enough to keep most answers that are already paid for, and short enough for a dead host.
_GRACE_SECONDS = 2.0


class Stop:
    def __init__(self) -> None:
        self.reason: str | None = None
        self.is_error = False
        self.budget_spent = False
        self.grace: float | None = None
        """Seconds until calls in flight are cancelled. None lets them finish."""
        self.notify: Callable[[], object] = lambda: None

    def request(self, reason: str, *, is_error: bool = True, grace: float | None = None) -> None:
        """Safe to call from a signal handler or another thread."""
        if self.reason is None or (is_error and not self.is_error):
            self.reason, self.is_error = reason, is_error
        if grace is not None and (self.grace is None or grace < self.grace):
            self.grace = grace
            self.notify()

    def because_of(self, error: FatalError) -> None:
        spent = isinstance(error, BudgetSpentError)
        self.budget_spent |= spent
        self.request(str(error), grace=None if spent else _GRACE_SECONDS)
