"""Which proxy a request goes through, by the usual variables."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network

from yarl import URL

from evalspec.errors import FatalError

_SCHEMES = ("http", "https", "socks5", "socks5h", "socks4", "socks4a")


def proxy_for(url: URL, variables: Mapping[str, str]) -> URL | None:
    name = f"{url.scheme}_proxy" if _setting(variables, f"{url.scheme}_proxy") else "all_proxy"
    address = _setting(variables, name)
    exempt = _setting(variables, "no_proxy").lower().split(",")
    if not address or any(_covers(entry.strip(), url) for entry in exempt):
        return None
    with suppress(ValueError):
        proxy = URL(address if "://" in address else f"http://{address}")
        if proxy.scheme in _SCHEMES and proxy.host:
            return proxy
    # The address is not shown, since it may hold a password.
    raise FatalError(
        f"{name.upper()} is no proxy's address. Write it like http://host:port or socks5h://host:port, "
        f"or add {url.host} to NO_PROXY."
    )


def _setting(variables: Mapping[str, str], name: str) -> str:
    return variables.get(name, variables.get(name.upper(), "")).strip()


def _covers(entry: str, url: URL) -> bool:
    host = url.host or ""
    if entry == "*":
        return True
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    try:
        pattern = URL(entry if "://" in entry else f"all://{entry}")
    except ValueError:
        return False
    if not pattern.host or pattern.scheme not in ("all", url.scheme):
        return False
    domain = pattern.host.removeprefix("*")
    is_within = host == domain or host.endswith("." + domain.removeprefix("."))
    return is_within and pattern.explicit_port in (None, url.port)
