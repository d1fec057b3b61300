"""One exchange with a server, over aiohttp."""

import asyncio
import errno
import ssl
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import aiohttp
from yarl import URL

from evalspec.errors import FatalError
from evalspec.services.http.bodies import Body
from evalspec.services.http.events import Event, StreamEnd
from evalspec.services.http.failures import BrokenReplyError, UnreachableError, refused_certificate
from evalspec.services.http.proxies import proxy_for
from evalspec.services.http.reply import Reply
from evalspec.services.http.requests import Request

_CONNECT_SECONDS = 20
_LONGEST_HEADER = 2**16
# After its last event, a stream has this long to send its usage or an error, and to close.
_LINGER_SECONDS = 0.5


class Transport:
    """Reads each reply whole and decompressed. It keeps no cookies and follows no redirects."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._proxies: dict[tuple[str, str], URL | None] = {}
        self._sessions: dict[URL | None, aiohttp.ClientSession] = {}

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def send(self, request: Request, seconds: float, is_last: Callable[[Event], bool] | None) -> Reply:
        origin = (request.url.scheme, request.host)
        if origin not in self._proxies:
            self._proxies[origin] = proxy_for(request.url, self._variables)
        proxy = self._proxies[origin]
        is_secure = request.url.scheme == "https" or (proxy is not None and proxy.scheme == "https")
        socks = proxy if proxy and proxy.scheme.startswith("socks") else None
        if socks not in self._sessions:
            self._sessions[socks] = _open_session(socks)
        try:
            async with asyncio.timeout(seconds) as deadline:
                response = await self._sessions[socks].request(
                    request.method,
                    request.url,
                    headers=request.headers,
                    data=request.body or None,
                    proxy=None if socks else proxy,
                    ssl=self._tls if is_secure else True,
                    allow_redirects=False,
                )
                async with response:
                    return await _read(response, request.host, is_last, deadline)
        except aiohttp.ClientError as error:
            raise _translated(error) from None
        except TimeoutError:
            raise BrokenReplyError(f"gave no whole reply within {seconds:g} s (`run.timeout`)") from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        bundle, folder = (self._variables.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
        if sys.platform != "linux" and not (bundle or folder):
            import truststore

            return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if bundle:
                context.load_verify_locations(bundle)
            elif not folder:
                context.load_default_certs()
        except OSError:
            raise FatalError(
                f"no CA certificates could be loaded from {bundle}. Point SSL_CERT_FILE at a PEM file."
            ) from None
        # By itself, OpenSSL would find only the files that are named by their hash.
        for path in Path(folder).glob("*") if folder else ():
            with suppress(OSError):
                context.load_verify_locations(path)
        return context


def _open_session(socks: URL | None) -> aiohttp.ClientSession:
    connector: aiohttp.TCPConnector
    if socks:
        from evalspec.services.http.socks import SocksConnector

        connector = SocksConnector(socks)
    else:
        connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"user-agent": "evalspec", "accept-encoding": "gzip"},
        skip_auto_headers=["content-type"],
        timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS),
        auto_decompress=False,
        max_field_size=_LONGEST_HEADER,
        middlewares=[_send_once],
    )


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """If it saw these errors, aiohttp would send a GET or a PUT again, uncounted."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _translated(error) from None


async def _read(
    response: aiohttp.ClientResponse,
    host: str,
    is_last: Callable[[Event], bool] | None,
    deadline: asyncio.Timeout,
) -> Reply:
    headers = {name.lower(): value for name, value in response.headers.items()}
    reply = Reply(response.status, headers, b"", host)
    body = Body(headers.get("content-encoding", ""), host)
    end = StreamEnd(is_last) if reply.is_stream else None
    closing = None if reply.is_framed else _closing(response)
    while chunk := await response.content.readany():
        body.add(chunk)
        if end and end.has_news(body.content) and end.is_reached:
            deadline.reschedule((deadline.when() or 0) + _LINGER_SECONDS)
            reply.lingered = await _linger(response, body, end)
            reply.body = end.whole_events(body.content)
            return reply
    # aiohttp would take a reset for the end of a body that has no length.
    if closing and closing.done():
        closing.result()
    body.check_whole()
    reply.body = bytes(body.content)
    return reply


def _closing(response: aiohttp.ClientResponse) -> asyncio.Future[None] | None:
    """Ends with the connection, and holds an error if that was reset."""
    if response.connection is None or response.connection.protocol is None:
        return None
    closing = response.connection.protocol.closed
    if closing:
        # Or asyncio would log an error that came too late to matter.
        closing.add_done_callback(lambda done: done.cancelled() or done.exception())
    return closing


async def _linger(response: aiohttp.ClientResponse, body: Body, end: StreamEnd) -> float:
    """Reads on for as long as events follow the last one. Returns the seconds spent waiting in vain."""
    clock = asyncio.get_running_loop().time
    heard = clock()
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS) as quiet:
            while chunk := await response.content.readany():
                body.add(chunk)
                if end.has_news(body.content):
                    heard = clock()
                    quiet.reschedule(heard + _LINGER_SECONDS)
    return clock() - heard


def _translated(error: aiohttp.ClientError) -> Exception:
    """aiohttp's own messages may quote the URL, whose query may hold a key."""
    match error:
        case aiohttp.ClientHttpProxyError(status=407):
            return FatalError("the proxy answered 407. Check the proxy's credentials.")
        case aiohttp.ClientHttpProxyError():
            cause = f"the proxy answered {error.status}"
        case aiohttp.ClientConnectorCertificateError():
            cause = refused_certificate(error.certificate_error)
        case aiohttp.ClientConnectorError(errno=errno.EMFILE):
            cause = "too many open files here; lower `run.concurrency`, or raise `ulimit -n`"
        case aiohttp.ClientProxyConnectionError():
            cause = f"no connection to the proxy {error.host}:{error.port}"
        case aiohttp.ClientConnectorError():
            cause = error.strerror or type(error.os_error).__name__
        case aiohttp.ConnectionTimeoutError():
            cause = f"no connection within {_CONNECT_SECONDS} s"
        case aiohttp.InvalidURL():
            cause = "its name is not valid"
        case aiohttp.ClientResponseError():
            return BrokenReplyError("sent something that is not HTTP")
        case _:
            return BrokenReplyError("broke off its reply")
    return UnreachableError(f"could not be reached ({cause})")
