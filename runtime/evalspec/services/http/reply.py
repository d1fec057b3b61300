"""A whole reply, and the ways to read its body."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from evalspec.errors import RowError
from evalspec.services.excerpts import head
from evalspec.services.http.events import DONE, Event, check_ending, parse_events
from evalspec.services.http.failures import BrokenReplyError

_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.I)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type(content_type).endswith(("/json", "+json"))


class Reply(msgspec.Struct):
    status: int
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes
    host: str = "the server"
    lingered: float = 0.0
    """Seconds for which a stream was read after its last event."""
    _events: list[Event] | None = None

    @property
    def is_json(self) -> bool:
        return is_json(self.headers.get("content-type", ""))

    @property
    def is_stream(self) -> bool:
        return media_type(self.headers.get("content-type", "")) == "text/event-stream"

    @property
    def is_framed(self) -> bool:
        """HTTP itself marks the end of the body, rather than a closed connection."""
        return "content-length" in self.headers or "transfer-encoding" in self.headers

    @property
    def text(self) -> str:
        match = _CHARSET.search(self.headers.get("content-type", ""))
        charset = match[1] if match else "UTF-8"
        try:
            return self.body.decode(charset).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise RowError(
                f"{self.host} sent a reply that is not {charset} text. Have it send UTF-8."
            ) from None

    @property
    def excerpt(self) -> str:
        """The start of the body, for an error message."""
        return head(self.body.decode(errors="replace")) or "(no body)"

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.text)
        except (msgspec.DecodeError, RecursionError):
            raise RowError(f"{self.host} sent a reply that is not JSON: {self.excerpt}") from None

    def events(self) -> list[Event]:
        """The server-sent events, without the `[DONE]` that ends some streams."""
        return [event for event in self._all_events() if event["text"] != DONE]

    def check_whole(self, is_last: Callable[[Event], bool] | None) -> None:
        """Catches the cuts that HTTP does not: those in a body that ends where the connection does."""
        if self.is_stream:
            check_ending(self._all_events(), is_last, framed=self.is_framed)
        elif not self.is_framed and self.is_json and self.status != 204:
            try:
                self.json()
            except RowError:
                raise BrokenReplyError("broke off its reply in the middle of the JSON") from None

    def _all_events(self) -> list[Event]:
        if self._events is None:
            try:
                self._events = parse_events(self.body.decode("utf-8-sig"))
            except UnicodeDecodeError:
                raise BrokenReplyError("sent a stream that is cut short or not UTF-8") from None
        return self._events
