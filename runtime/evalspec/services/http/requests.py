"""Builds requests, and decides which redirects they may follow."""

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode, urljoin, urlsplit

import msgspec
from msgspec.structs import replace
from yarl import URL

from evalspec.errors import RowError
from evalspec.services.http.failures import HttpError
from evalspec.services.http.reply import Reply

REDIRECTS = (301, 302, 303, 307, 308)

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_NOT_IN_HEADER = re.compile(r"[\x00-\x08\n-\x1f\x7f\ud800-\udfff]")
_ONE_LINE = re.compile(r"[^\x00-\x1f\x7f]{1,65536}")
_KEPT_IN_URL = "%/?:@!$&'()*+,;=[]"
# Headers that were copied from a browser would describe another body, or ask for one that cannot be read.
_SET_BY_TRANSPORT = ("accept-encoding", "content-length", "transfer-encoding")


class Request(msgspec.Struct):
    method: str
    url: URL
    """Without credentials."""
    headers: dict[str, str]
    body: bytes

    @property
    def host(self) -> str:
        return self.url.host_port_subcomponent or ""


def build_request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    json: Any,
    content: bytes | str | None,
    params: Mapping[str, Any] | None,
) -> Request:
    fields = dict(_header(name, value) for name, value in headers.items())
    for name in _SET_BY_TRANSPORT:
        fields.pop(name, None)
    try:
        if json is not None:
            content = msgspec.json.encode(json)
            fields.setdefault("content-type", "application/json")
        elif isinstance(content, str):
            content = content.encode()
    except UnicodeEncodeError:
        raise RowError(
            "the request holds half of a surrogate pair, which is no text. Mend the row."
        ) from None
    address, login = _parse_url(url, urlencode(params) if params else "")
    if login:
        fields.setdefault("authorization", login)
    return Request(method, address, fields, content or b"")


def redirected(request: Request, reply: Reply) -> Request:
    """Any header or body may hold a secret, so a request never leaves its origin."""
    try:
        url, _ = _parse_url(urljoin(str(request.url), reply.headers["location"]))
    except (KeyError, ValueError, RowError):
        problem = "with no usable Location"
    else:
        if (url.scheme, url.host_port_subcomponent) != (request.url.scheme, request.host):
            problem = f"to another origin, {url.origin()}"
        elif reply.status == 303:
            return replace(request, method="GET", url=url, body=b"")
        elif reply.status in (307, 308) or request.method == "GET":
            return replace(request, url=url)
        else:
            problem = f"that would turn the {request.method} into a GET"
    raise HttpError(
        f"{reply.host} answered {reply.status}, a redirect {problem}. Put the final address in the suite.",
        reply.status,
        reply.body,
    )


@lru_cache(maxsize=256)
def _parse_url(text: str, more_query: str = "") -> tuple[URL, str | None]:
    """The address, and the `Authorization` header for a user and password in it."""
    with suppress(ValueError):
        url, parts = URL(text), urlsplit(text)
        if _ONE_LINE.fullmatch(text) and url.scheme in ("http", "https") and url.host:
            # yarl would undo escapes that keep a row's value a value, or that a signature covers.
            address = URL.build(
                scheme=url.scheme,
                authority=url.host_port_subcomponent or "",
                path=quote(parts.path, _KEPT_IN_URL),
                query_string=quote("&".join(filter(None, (parts.query, more_query))), _KEPT_IN_URL),
                encoded=True,
            )
            login = f"{url.user or ''}:{url.password or ''}"
            return address, None if login == ":" else f"Basic {b64encode(login.encode()).decode()}"
    # The URL is not shown, since its credentials cannot be told from the rest.
    raise RowError("the URL is not valid. It must be like https://host/path, on one line and under 64 kB.")


def _header(name: str, value: str) -> tuple[str, str]:
    if not _HEADER_NAME.fullmatch(name):
        raise RowError(f"{name!r} is not a header name. Use letters, digits and hyphens.")
    if _NOT_IN_HEADER.search(value):
        raise RowError(
            f"the header {name} holds a line break or another control character. "
            "Remove it, or send the value in the body."
        )
    return name.lower(), value.strip(" \t")
