"""Every HTTP request of a run, with retries, pacing and limits."""

from evalspec.services.http.client import HttpClient
from evalspec.services.http.events import Event
from evalspec.services.http.failures import HttpError
from evalspec.services.http.reply import Reply
from evalspec.services.http.throttle import Throttles

__all__ = ["Event", "HttpClient", "HttpError", "Reply", "Throttles"]
