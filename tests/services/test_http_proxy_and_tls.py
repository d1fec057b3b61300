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


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        address = self.request.recv(4096).split()[1].decode()
        self.server.addresses.append(address)
        with socket.create_connection(("127.0.0.1", int(address.split(":")[1]))) as upstream:
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                other[source].sendall(data)


@pytest.mark.parametrize("name", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used_unless_the_host_is_exempt(name):
    with Server(lambda request: "direct") as server, Server(lambda request: "proxied") as proxy:
        os.environ[name] = proxy.url
        assert fetch(f"{server.url}/a").json() == "proxied"
        assert proxy.requests[0].path == f"{server.url}/a"
        os.environ["NO_PROXY"] = "127.0.0.1"
        assert fetch(server.url).json() == "direct"


def test_https_goes_through_a_tunnel(tls_url, certificates):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.addresses, proxy.daemon_threads = [], True
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        os.environ["HTTPS_PROXY"] = f"http://127.0.0.1:{proxy.server_address[1]}"
        os.environ["SSL_CERT_FILE"] = str(certificates / "trusted" / "ca.pem")
        assert fetch(tls_url).json() == "secure"
    assert proxy.addresses == [tls_url.removeprefix("https://")]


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
            for start in ("http://me:hunter2@", "socks5://me:hunter2@"):
                with pytest.raises(FatalError, match="proxy") as error:
                    fetch_with({"ALL_PROXY": url.replace("http://", start)}, server.url)
                assert "hunter2" not in str(error.value)


def test_a_self_signed_certificate_is_trusted_once_it_is_named(certificates):
    with serving_tls(certificates / "alone.pem", certificates / "alone.key") as url:
        assert fetch_with({"SSL_CERT_FILE": str(certificates / "alone.pem")}, url) == "secure"
        with pytest.raises(FatalError, match="certificate was refused"):
            fetch_with(
                {"SSL_CERT_FILE": str(certificates / "alone.pem")}, url.replace("127.0.0.1", "localhost")
            )
