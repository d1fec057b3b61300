"""Whether a run can expect anything more from a service."""

from evalspec.errors import FatalError
from evalspec.services.http.refusals import Refusal
from evalspec.services.timing import Timing

_FIRST_CALLS = 12
_SILENT_CALLS = 20
_SILENT_FIRST_CALLS = 5
_UNAVAILABLE = (None, 429, 502, 503, 504, 529)


class Health:
    """Each run has its own, since runs that share a service may have different keys."""

    def __init__(self) -> None:
        self.successes = 0
        self.answers = 0
        """Replies that show the service itself is up, whatever their status."""
        self._first_calls: dict[Timing, Refusal | None] = {}
        self._silent_calls = 0

    def begin(self, call: Timing) -> None:
        """Stops the run if the first calls have all failed.

        Refusals come back sooner than answers, so calls count in the order in which they began. One that
        asks again, in another way, has not failed yet.
        """
        if self.successes:
            return
        if call in self._first_calls or len(self._first_calls) < _FIRST_CALLS:
            self._first_calls[call] = None
            return
        failures = [each for each in self._first_calls.values() if each]
        if len(failures) == _FIRST_CALLS:
            last = failures[-1]
            raise FatalError(
                f"{last.message}. The first {_FIRST_CALLS} calls all failed. {_remedy(last.status)}"
            )

    def note(self, refusal: Refusal | None) -> None:
        self.successes += refusal is None
        if refusal is None or refusal.status not in _UNAVAILABLE:
            self.answers += 1
            self._silent_calls = 0

    def gave_up(self, call: Timing, refusal: Refusal, answers_before: int) -> None:
        """Notes a call that failed for good, and stops the run if the others would fail too."""
        if refusal.is_about_the_row:
            return
        if call in self._first_calls:
            self._first_calls[call] = refusal
        if self.answers > answers_before:
            return
        if refusal.status is None and not refusal.had_effect and not self.answers:
            raise FatalError(f"{refusal.message}. Check the URL, and that the service is running.")
        self._silent_calls += 1
        if self._silent_calls >= (_SILENT_CALLS if self.answers else _SILENT_FIRST_CALLS):
            raise FatalError(
                f"{refusal.message}. {self._silent_calls} calls in a row got no answer. {_remedy(None)}"
            )


def _remedy(status: int | None) -> str:
    if status == 403:
        return "Check the key's permissions."
    if status is not None and status < 500:
        return "Mend the request in the suite, then run again with --resume."
    return "Check the service, then run again with --resume."
