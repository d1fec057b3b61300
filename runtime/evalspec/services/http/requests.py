"""Builds requests, and decides which redirects they may follow."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import httpx
import msgspec

from evalspec.errors import RowError
from evalspec.services.http.failures import HttpError
from evalspec.services.http.reply import Reply

REDIRECTS = (301, 302, 303, 307, 308)

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_NOT_IN_HEADER = re.compile(r"[\x00-\x08\n-\x1f\x7f\ud800-\udfff]")


def build_request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    json: Any,
    content: bytes | str | None,
    params: Mapping[str, Any] | None,
    timeout: float,
) -> httpx.Request:
    fields = dict(_header(name, value) for name, value in headers.items())
    try:
        if json is not None:
            content = msgspec.json.encode(json)
            fields.setdefault(b"content-type", b"application/json")
        elif isinstance(content, str):
            content = content.encode()
    except UnicodeEncodeError:
        raise RowError(
            "the request holds half of a surrogate pair, which is no text. Mend the row."
        ) from None
    address = _parse_url(url).copy_merge_params(params) if params else _parse_url(url)
    return _request(method, address, fields, content or b"", {"deadline": timeout})


def redirected(request: httpx.Request, reply: Reply) -> httpx.Request:
    """Any header or body may hold a secret, so a request never leaves its origin."""
    try:
        url = request.url.join(reply.headers["location"])
    except (KeyError, ValueError, httpx.InvalidURL):
        problem = "with no usable Location"
    else:
        if (url.scheme, url.netloc) != (request.url.scheme, request.url.netloc):
            problem = f"to another origin, {url.scheme}://{url.netloc.decode()}"
        elif reply.status == 303:
            return _request("GET", url, request.headers, b"", request.extensions)
        elif reply.status in (307, 308) or request.method == "GET":
            return _request(request.method, url, request.headers, request.content, request.extensions)
        else:
            problem = f"that would turn the {request.method} into a GET"
    raise HttpError(
        f"{reply.host} answered {reply.status}, a redirect {problem}. Put the final address in the suite.",
        reply.status,
        reply.body,
    )


def _request(method: str, url: httpx.URL, headers: Any, body: bytes, extensions: Any) -> httpx.Request:
    # Given a stream, httpx skips working out the headers that the transport sets anyway.
    request = httpx.Request(
        method, url, headers=headers, stream=httpx.ByteStream(body), extensions=extensions
    )
    request.read()
    return request


@lru_cache(maxsize=256)
def _parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except (ValueError, httpx.InvalidURL):
        pass
    # The URL is not shown, since its credentials cannot be told from the rest.
    raise RowError("the URL is not valid. It must be like https://host/path, on one line and under 64 kB.")


def _header(name: str, value: str) -> tuple[bytes, bytes]:
    if not _HEADER_NAME.fullmatch(name):
        raise RowError(f"{name!r} is not a header name. Use letters, digits and hyphens.")
    if _NOT_IN_HEADER.search(value):
        raise RowError(
            f"the header {name} holds a line break or another control character. "
            "Remove it, or send the value in the body."
        )
    return name.lower().encode(), value.strip(" \t").encode()
