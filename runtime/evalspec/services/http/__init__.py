"""Every HTTP request of a run: httpx over a fast transport, with retries, pacing and limits."""

import sys

# httpx loads its own command line (rich, pygments) whenever it can, which doubles the time that it takes.
if "httpx" not in sys.modules:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        import httpx  # noqa: F401
    finally:
        del sys.modules["httpx._main"]

from evalspec.services.http import _native  # noqa: F401
from evalspec.services.http.client import HttpClient
from evalspec.services.http.events import Event
from evalspec.services.http.failures import HttpError
from evalspec.services.http.reply import Reply

__all__ = ["Event", "HttpClient", "HttpError", "Reply"]
