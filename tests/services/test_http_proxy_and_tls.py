import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager

import pytest

from evalspec.errors import FatalError
from support.server import Server
from support.wire import fetch, refusing_url, with_client


@pytest.fixture(autouse=True)
def no_proxy_settings():
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        del os.environ[name]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    (folder / "trusted").mkdir()
    create = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=authority -keyout ca.key -out trusted/ca.pem",
        "-subj /CN=alone -keyout alone.key -out alone.pem -addext subjectAltName=IP:127.0.0.1",
        "-subj /CN=server -keyout server.key -out server.pem -CA trusted/ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{create} {options}".split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def tls_url(certificates):
    with serving_tls(certificates / "server.pem", certificates / "server.key") as url:
        yield url


@contextmanager
def serving_tls(certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = Server(lambda request: "secure")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        yield server.url.replace("http:", "https:")


def relay(client, port, greeting):
    with socket.create_connection(("127.0.0.1", port)) as upstream:
        client.sendall(greeting)
        other = {client: upstream, upstream: client}
        while data := (source := select.select(other, [], [])[0][0]).recv(65536):
            other[source].sendall(data)


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        address = self.request.recv(4096).split()[1].decode()
        self.server.addresses.append(address)
        relay(self.request, int(address.split(":")[1]), b"HTTP/1.1 200 OK\r\n\r\n")


class Socks5(socketserver.BaseRequestHandler):
    """Takes the user `me` with the password `hunter@2`."""

    def handle(self):
        client = self.request
        client.recv(99)
        client.sendall(b"\5\2")
        if client.recv(99) != b"\1\2me\10hunter@2":
            client.sendall(b"\1\1")
            return
        client.sendall(b"\1\0")
        asked = client.recv(300)
        self.server.addresses.append(asked[4:-2])
        relay(client, int.from_bytes(asked[-2:]), b"\5\0\0\1" + bytes(6))


class HangsUp(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(99)


@contextmanager
def proxying(handler):
    """Serves one connection."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as proxy:
        proxy.addresses, proxy.daemon_threads = [], True
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        yield f"127.0.0.1:{proxy.server_address[1]}", proxy.addresses


@pytest.mark.parametrize("name", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used_unless_the_host_is_exempt(name):
    with Server(lambda request: "direct") as server, Server(lambda request: "proxied") as proxy:
        os.environ[name] = proxy.url
        assert fetch(f"{server.url}/a").json() == "proxied"
        assert proxy.requests[0].path == f"{server.url}/a"
        os.environ["NO_PROXY"] = "127.0.0.1"
        assert fetch(server.url).json() == "direct"


def test_https_goes_through_a_tunnel(tls_url, certificates):
    with proxying(Tunnel) as (proxy, addresses):
        os.environ["HTTPS_PROXY"] = f"http://{proxy}"
        os.environ["SSL_CERT_FILE"] = str(certificates / "trusted" / "ca.pem")
        assert fetch(tls_url).json() == "secure"
    assert addresses == [tls_url.removeprefix("https://")]


@pytest.mark.parametrize(("name", "path"), [("SSL_CERT_FILE", "trusted/ca.pem"), ("SSL_CERT_DIR", "trusted")])
def test_a_private_authority_is_trusted_once_it_is_named(tls_url, certificates, name, path):
    with pytest.raises(FatalError, match=r"certificate.*SSL_CERT_FILE"):
        fetch(tls_url)
    os.environ[name] = str(certificates / path)
    assert fetch(tls_url).json() == "secure"


def test_missing_certificates_are_named(tls_url, tmp_path):
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "absent.pem")
    os.environ.pop("SSL_CERT_DIR", None)
    with pytest.raises(FatalError, match="no CA certificates"):
        fetch(tls_url)


def fetch_with(variables, url):
    return with_client(lambda client: client.request("GET", url), retries=0, variables=variables).json()


@pytest.mark.parametrize(
    ("host", "exempt", "way"),
    [
        ("127.0.0.1", "*", "direct"),
        ("127.0.0.1", "a.test, *", "direct"),
        ("127.0.0.1", "127.0.0.1:PORT", "direct"),
        ("127.0.0.1", "127.0.0.1:1", "proxied"),
        ("127.0.0.1", "127.0.0.0/8", "direct"),
        ("127.0.0.1", "::1,10.0.0.0/8,,[", "proxied"),
        ("127.0.0.1", "http://127.0.0.1", "direct"),
        ("127.0.0.1", "https://127.0.0.1", "proxied"),
        ("localhost", "LOCALHOST:PORT", "direct"),
        ("localhost", "host", "proxied"),
    ],
)
def test_no_proxy(host, exempt, way):
    with Server(lambda request: "direct") as server, Server(lambda request: "proxied") as proxy:
        variables = {"HTTP_PROXY": proxy.url, "NO_PROXY": exempt.replace("PORT", str(server.server_port))}
        assert fetch_with(variables, f"http://{host}:{server.server_port}") == way


def test_a_client_reads_only_the_variables_that_it_is_given(tls_url, certificates):
    with Server(lambda request: "proxied") as proxy:
        os.environ["ALL_PROXY"] = proxy.url
        assert fetch_with({"SSL_CERT_FILE": str(certificates / "trusted/ca.pem")}, tls_url) == "secure"


def test_a_proxys_password_goes_to_the_proxy_and_into_no_message():
    with Server(lambda request: "direct") as server, Server(lambda request: "proxied") as proxy:
        assert fetch_with({"http_proxy": proxy.url.replace("//", "//me:hunter2@")}, server.url) == "proxied"
        assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic bWU6aHVudGVyMg=="
        with refusing_url() as url:
            for start in ("http://me:hunter2@", "socks5://me:hunter2@", "ftp://me:hunter2@"):
                with pytest.raises(FatalError, match="proxy") as error:
                    fetch_with({"ALL_PROXY": url.replace("http://", start)}, server.url)
                assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(("scheme", "sends_name"), [("socks5", False), ("socks5h", True)])
def test_a_socks_proxy_is_used(scheme, sends_name):
    with Server(lambda request: "served") as server, proxying(Socks5) as (proxy, addresses):
        variables = {"ALL_PROXY": f"{scheme}://me:hunter%402@{proxy}"}
        assert fetch_with(variables, f"http://localhost:{server.server_port}") == "served"
    assert [b"localhost" in address for address in addresses] == [sends_name]


def test_certificates_are_verified_through_socks(tls_url, certificates):
    trusted = {"SSL_CERT_FILE": str(certificates / "trusted/ca.pem")}
    with proxying(Socks5) as (proxy, addresses):
        assert fetch_with(trusted | {"HTTPS_PROXY": f"socks5://me:hunter%402@{proxy}"}, tls_url) == "secure"
        assert addresses
    with proxying(Socks5) as (proxy, _), pytest.raises(FatalError, match="certificate was refused"):
        fetch_with({"HTTPS_PROXY": f"socks5://me:hunter%402@{proxy}"}, tls_url)


@pytest.mark.parametrize("handler", [Socks5, HangsUp])
def test_a_socks_proxy_that_turns_us_away_is_named(handler):
    with refusing_url() as url, proxying(handler) as (proxy, _):
        with pytest.raises(FatalError, match=f"proxy {proxy}") as error:
            fetch_with({"ALL_PROXY": f"socks5://me:wrong-word@{proxy}"}, url)
        assert "wrong-word" not in str(error.value)


def test_a_self_signed_certificate_is_trusted_once_it_is_named(certificates):
    with serving_tls(certificates / "alone.pem", certificates / "alone.key") as url:
        assert fetch_with({"SSL_CERT_FILE": str(certificates / "alone.pem")}, url) == "secure"
        with pytest.raises(FatalError, match="certificate was refused"):
            fetch_with(
                {"SSL_CERT_FILE": str(certificates / "alone.pem")}, url.replace("127.0.0.1", "localhost")
            )
