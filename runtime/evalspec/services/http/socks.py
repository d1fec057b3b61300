"""Connections through a SOCKS proxy."""

import ssl
from typing import Any

from aiohttp.connector import Connection
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError, ProxyType
from yarl import URL

from evalspec.services.http.failures import UnreachableError, refused_certificate

_USUAL_PORT = 1080


class SocksConnector(ProxyConnector):
    def __init__(self, proxy: URL) -> None:
        host, port = proxy.host or "", proxy.port or _USUAL_PORT
        self._address = f"{host}:{port}"
        super().__init__(
            host,
            port,
            ProxyType.SOCKS5 if proxy.scheme.startswith("socks5") else ProxyType.SOCKS4,
            username=proxy.user,
            password=proxy.password,
            rdns=proxy.scheme in ("socks5h", "socks4a"),
            limit=0,
        )

    async def connect(self, *args: Any, **options: Any) -> Connection:
        """The library's errors are not aiohttp's, and would not show that nothing was sent."""
        try:
            return await super().connect(*args, **options)
        except (ProxyConnectionError, ProxyTimeoutError):
            cause = f"no connection to the proxy {self._address}"
        except ProxyError as error:
            cause = f"the SOCKS proxy {self._address} failed: {error}"
        except ssl.SSLCertVerificationError as error:
            cause = refused_certificate(error)
        except TimeoutError:
            raise
        except (OSError, EOFError) as error:
            cause = f"{str(error) or type(error).__name__}, through the proxy {self._address}"
        raise UnreachableError(f"could not be reached ({cause})")
