"""What a run has learnt about one host: how much it takes at once, and whether it still answers."""

from math import inf

from evalspec.errors import FatalError, RowError
from evalspec.services.http.failures import HttpError
from evalspec.services.slots import Slots

# A slot lost for each 429 and regained over ten successes settles where few requests are refused.
_RECOVERY = 0.1
_UNAVAILABLE = (429, 502, 503, 504)
_SILENT_REQUESTS = 20
_SILENT_FIRST_REQUESTS = 5
_FORBIDDEN_REQUESTS = 10


class Host:
    def __init__(self, concurrency: int) -> None:
        self.slots = Slots(inf)
        """Limits the requests in flight, once the host has answered 429."""
        self.successes = 0
        self.answers = 0
        """Replies that show the service itself is up, whatever their status."""
        self._silent_requests = 0
        self._forbidden = 0
        # Refusals come back sooner than answers, so the first wave of requests proves nothing.
        self._most_forbidden = max(_FORBIDDEN_REQUESTS, 2 * concurrency)

    def answered(self, status: int) -> None:
        if status == 429:
            self.slots.limit = max(1, min(self.slots.limit, self.slots.in_flight) - 1)
        elif status < 300:
            self.slots.limit += _RECOVERY
        if status not in _UNAVAILABLE:
            self.answers += 1
            self.successes += status < 300
            self._silent_requests = 0

    def gave_up(self, error: RowError, answers_before: int, *, connected: bool) -> None:
        """Notes a request that failed for good, and stops the run if the others would fail too."""
        if isinstance(error, HttpError) and error.status == 403 and not self.successes:
            self._forbidden += 1
            if self._forbidden >= self._most_forbidden:
                raise FatalError(f"{error}. It has refused every request. Check the key's permissions.")
        if self.answers > answers_before:
            return
        if not connected and not self.answers:
            raise FatalError(f"{error}. Check the URL, and that the service is running.")
        self._silent_requests += 1
        if self._silent_requests >= (_SILENT_REQUESTS if self.answers else _SILENT_FIRST_REQUESTS):
            raise FatalError(
                f"{error}. {self._silent_requests} calls in a row got no answer. "
                "Check the service, then run again with --resume."
            )
