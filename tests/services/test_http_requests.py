import gzip
import random
import socket
import string
import struct
import threading
import time

import pytest

from evalspec.errors import RowError
from evalspec.services.excerpts import head, tail
from evalspec.services.http import HttpError
from support.server import Reply, Server
from support.wire import RESET, fetch, in_turn, refusing_url, until_close, with_client


def test_json_and_params_arrive():
    with Server(lambda request: {"got": request.json}) as server:
        reply = fetch(f"{server.url}/a?x=1", json={"q": 'é"\n'}, params={"y": "a&b"})
    assert reply.json() == {"got": {"q": 'é"\n'}}
    assert server.requests[0].path == "/a?x=1&y=a%26b"
    assert server.requests[0].headers["Content-Type"] == "application/json"


def test_no_cookie_carries_over():
    async def twice(client):
        for _ in range(2):
            await client.request("GET", server.url)

    with Server(lambda request: Reply({}, headers={"Set-Cookie": "session=1"})) as server:
        with_client(twice)
    assert [request.headers["Cookie"] for request in server.requests] == [None, None]


@pytest.mark.parametrize("headers", [{"X-A": "a\r\nX-B: b"}, {"X-A": "a\nb"}, {"X-A": "a\0"}, {"X A": "a"}])
def test_a_header_cannot_add_another(headers):
    with Server(lambda request: {}) as server, pytest.raises(RowError, match="header"):
        fetch(server.url, headers=headers)
    assert not server.requests


def test_headers_need_not_be_ascii():
    with Server(lambda request: Reply({"a": 1}, headers={"X-Place": "café"})) as server:
        reply = fetch(server.url, headers={"X-Name": "Zoë 中"})
    assert server.requests[0].headers["X-Name"].encode("latin-1").decode() == "Zoë 中"
    assert reply.is_json and reply.json() == {"a": 1}


@pytest.mark.parametrize(
    "url", ["", "localhost/hunter2", "ftp://a:hunter2@127.0.0.1", "http://127.0.0.1:99999/"]
)
def test_a_bad_url_is_refused_and_not_shown(url):
    with pytest.raises(RowError, match="URL is not valid") as error:
        fetch(url)
    assert "hunter2" not in str(error.value)


def test_errors_name_the_host_without_credentials_or_query():
    with Server(lambda request: Reply(b"no such agent", 404)) as server, pytest.raises(HttpError) as error:
        fetch(server.url.replace("//", "//me:hunter2@") + "/a?key=hunter2", retries=3)
    assert str(error.value) == f"127.0.0.1:{server.server_port} answered 404: no such agent"
    assert (error.value.status, error.value.body) == (404, b"no such agent")
    assert [request.headers["Authorization"] for request in server.requests] == ["Basic bWU6aHVudGVyMg=="]
    with refusing_url() as url, pytest.raises(Exception, match="could not be reached") as error:
        fetch(url.replace("//", "//me:hunter2@") + "/a?key=hunter2")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("clip", [head, tail])
def test_an_excerpt_holds_all_of_a_secret_or_none(clip):
    chance = random.Random(1)
    kept = 0
    for _ in range(500):
        secret = "-".join("".join(chance.choices(string.ascii_uppercase, k=9)) for _ in range(4))
        text = f'{"a " * chance.randrange(40)}"{secret}"{" b" * chance.randrange(40)}'
        excerpt = clip(text, 80)
        kept += secret in excerpt
        assert len(excerpt) <= 81
        assert not any(character.isupper() for character in excerpt.replace(secret, ""))
    assert 0 < kept < 500


@pytest.mark.parametrize(
    ("status", "method", "body"), [(307, "POST", b"1"), (308, "POST", b"1"), (303, "GET", b"")]
)
def test_a_redirect_within_the_origin_is_followed(status, method, body):
    with Server(in_turn(Reply(status=status, headers={"Location": "/new"}), {"ok": True})) as server:
        assert fetch(server.url, json=1, headers={"X-Key": "k"}).json() == {"ok": True}
    last = server.requests[-1]
    assert (last.method, last.path, last.body, last.headers["X-Key"]) == (method, "/new", body, "k")


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_nothing_follows_a_redirect_to_another_origin(status, method):
    with (
        Server(lambda request: {}) as other,
        Server(lambda request: Reply(status=status, headers={"Location": f"{other.url}/?k=v"})) as server,
        pytest.raises(HttpError, match=f"another origin, {other.url}\\. "),
    ):
        fetch(server.url, method, headers={"X-Key": "k"})
    assert not other.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=302, headers={"Location": "/"}), "turn the POST into a GET"),
        (Reply(status=307, headers={"Location": "/"}), "redirected more than 5 times"),
        (Reply(status=307), "no usable Location"),
    ],
)
def test_a_redirect_that_leads_nowhere_is_an_error(reply, message):
    with Server(lambda request: reply) as server, pytest.raises(RowError, match=message):
        fetch(server.url, json=1)


def test_a_compressed_reply_is_read():
    with Server(lambda request: Reply(gzip.compress(b"[1]"), headers={"Content-Encoding": "gzip"})) as server:
        assert fetch(server.url).json() == [1]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_huge_reply_is_refused_once(compressed):
    body = bytes(33 * 2**20)
    reply = Reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"}) if compressed else Reply(body)
    with Server(lambda request: reply) as server, pytest.raises(RowError, match="more than 32 MB"):
        fetch(server.url, retries=3)
    assert len(server.requests) == 1


def test_text_is_read_in_its_declared_charset_or_not_at_all():
    latin = [
        Reply(b"caf\xe9", headers={"Content-Type": f"text/plain{each}"}) for each in ("; charset=latin-1", "")
    ]
    with Server(in_turn(*latin)) as server:
        assert fetch(server.url).text == "café"
        with pytest.raises(RowError, match="not UTF-8 text"):
            _ = fetch(server.url).text


def test_a_url_is_sent_as_it_is_written():
    with Server(lambda request: {}) as server:
        fetch(f"{server.url}/a%2Fb/%2E%2E/é x?sig=a%2Fb%3D&q=%2B#part")
    assert server.requests[0].path == "/a%2Fb/%2E%2E/%C3%A9%20x?sig=a%2Fb%3D&q=%2B"


@pytest.mark.parametrize("method", ["GET", "PUT", "POST"])
def test_without_retries_no_request_is_sent_twice(method):
    with Server(lambda request: RESET) as server, pytest.raises(RowError, match="broke off"):
        fetch(server.url, method)
    assert len(server.requests) == 1


@pytest.mark.parametrize("pause", [0, 0.1])
def test_a_reset_does_not_end_a_body_that_has_no_length(pause):
    def reset_midway():
        connection, _ = listener.accept()
        with connection:
            connection.recv(4096)
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nHalf an ans")
            time.sleep(pause)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_midway, daemon=True).start()
        with pytest.raises(RowError, match="broke off"):
            fetch(f"http://127.0.0.1:{listener.getsockname()[1]}", "GET")


def test_an_orderly_close_does():
    with Server(lambda request: until_close(b"Whole", "text/plain")) as server:
        assert fetch(server.url).text == "Whole"
