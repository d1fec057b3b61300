"""An httpx transport on pyreqwest, whose connections live in a Rust thread.

httpx's own pool slows down with the square of the requests in flight. pyreqwest ships an adapter, but that
one fails on a non-ASCII header, reads without a limit and reports a reset after sending as a failure to
connect, which would make an unsafe retry look safe.
"""

import os
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.exceptions import BuilderError, DetailedPyreqwestError, RequestError
from pyreqwest.response import Response

from evalspec.errors import FatalError, RowError

MAX_REPLY_BYTES = 32 * 2**20
_CONNECT_TIMEOUT = timedelta(seconds=20)


class Transport(httpx.AsyncBaseTransport):
    """Reads each reply whole and decompressed. It keeps no cookies and follows no redirects."""

    def __init__(self) -> None:
        builder = ClientBuilder().user_agent("evalspec").follow_redirects(False)
        try:
            # Only on Linux does the system's verifier read this variable by itself.
            if sys.platform != "linux" and (bundle := os.environ.get("SSL_CERT_FILE")):
                builder = builder.add_root_certificate_pem(Path(bundle).read_bytes())
            self._client = builder.connect_timeout(_CONNECT_TIMEOUT).build()
        except (BuilderError, OSError) as error:
            raise FatalError(
                "no CA certificates could be loaded. Install the system's `ca-certificates`, "
                "or point SSL_CERT_FILE at a PEM file."
            ) from error

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        seconds = request.extensions["deadline"]
        builder = (
            self._client.request(request.method, str(request.url))
            .headers([(name.decode(), value.decode()) for name, value in request.headers.raw])
            .timeout(timedelta(seconds=seconds))
        )
        if request.content or request.method != "GET":
            builder = builder.body_bytes(request.content)
        try:
            async with builder.build_streamed() as response:
                body = bytearray()
                reader = response.body_reader
                while (chunk := await reader.read()) is not None:
                    body += memoryview(chunk)
                    if len(body) > MAX_REPLY_BYTES:
                        raise RowError(
                            f"{request.url.netloc.decode()} sent more than {MAX_REPLY_BYTES >> 20} MB, "
                            "the limit for one reply. Have it return less."
                        )
                stream = httpx.ByteStream(bytes(body))
                return httpx.Response(response.status, headers=_headers(response), stream=stream)
        except RequestError as error:
            raise _translated(error, seconds) from None

    async def aclose(self) -> None:
        await self._client.close()


def _headers(response: Response) -> dict[str, str]:
    headers = response.headers
    try:
        return dict(headers.items())
    except ValueError:
        # pyreqwest cannot give a value that is not ASCII, and no header that we act on has one.
        readable = {}
        for name in headers:
            with suppress(ValueError):
                readable[name] = headers[name]
        return readable


def _translated(error: DetailedPyreqwestError, seconds: float) -> httpx.TransportError:
    """Each message continues a sentence that starts with the host."""
    # One cause quotes the URL, whose query may hold a key.
    causes = [each["message"] for each in error.details["causes"] or () if "://" not in each["message"]]
    cause = causes[-1] if causes else error.message
    if "client error (Connect)" in causes:
        hint = "; for a private CA, set SSL_CERT_FILE" if "UnknownIssuer" in cause else ""
        return httpx.ConnectError(f"could not be reached ({cause}{hint})")
    if isinstance(error, TimeoutError):
        return httpx.ReadTimeout(f"gave no whole reply within {seconds:g} s (`run.timeout`)")
    return httpx.ReadError(f"broke off its reply ({cause})")
