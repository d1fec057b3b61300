import gzip
import random
import time

import pytest

from evalspec.errors import RowError
from evalspec.services import http
from support.server import Reply, Server
from support.wire import EVENT_STREAM, chat_chunk, events, fetch, in_turn, until_close

CHAT = events(chat_chunk("Hé"), chat_chunk("llo 🙂"), chat_chunk(finish_reason="stop"), "[DONE]")


def read(body, *, framed=True, is_last=None):
    headers = {"content-type": "text/event-stream"} | ({"transfer-encoding": "chunked"} if framed else {})
    reply = http.Reply(200, headers, body)
    reply.check_whole(is_last)
    return reply.events()


def test_the_fields_of_an_event():
    body = (
        '\ufeff: ping\n\nid: 1\nevent: tool\ndata: {"a":\ndata:1}\n\ndata:  42\u2028\n\ndata\n\nretry: 5\n\n'
    )
    assert read(body.encode()) == [
        {"event": "tool", "data": {"a": 1}, "text": '{"a":\n1}'},
        {"event": "message", "data": " 42\u2028", "text": " 42\u2028"},
        {"event": "message", "data": "", "text": ""},
    ]


def test_any_text_survives_any_line_ending():
    chance = random.Random(1)
    for _ in range(300):
        texts = ["".join(chance.choices(" :a\n中\x0b\x85\u2028", k=chance.randrange(8))) for _ in range(3)]
        body = "".join("data: " + text.replace("\n", "\ndata: ") + "\n\n" for text in texts)
        body = body.replace("\n", chance.choice(["\n", "\r", "\r\n"]))
        assert [event["text"] for event in read(body.encode())] == texts


@pytest.mark.parametrize("framed", [True, False])
def test_no_cut_gives_a_short_answer(framed):
    whole = read(CHAT, framed=framed)
    assert len(whole) == 3
    for length in range(len(CHAT)):
        try:
            found = read(CHAT[:length], framed=framed)
        except RowError:
            continue
        assert found == whole


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (events(chat_chunk("a"), {"error": {"message": "overloaded"}}, "[DONE]"), "overloaded"),
        (events("a") + b"event: error\ndata: boom\n\n", "boom"),
        (events({"t": "a"}, '{"t": "b', {"t": "c"}), "broken JSON"),
        (b"data: \xff\n\n", "not UTF-8"),
    ],
)
def test_a_stream_that_went_wrong(body, message):
    with pytest.raises(RowError, match=message):
        read(body)


def test_a_tool_error_is_part_of_the_answer():
    assert len(read(events({"tool": "refund", "error": "too late"}))) == 1


def test_a_closed_connection_alone_does_not_end_a_stream():
    with pytest.raises(RowError, match="last_event"):
        read(events("a", "end"), framed=False)
    assert len(read(events("a", "end"), framed=False, is_last=lambda event: event["text"] == "end")) == 2
    with pytest.raises(RowError, match="before the event"):
        read(events("a"), is_last=lambda event: event["text"] == "end")


def test_a_cut_stream_is_asked_for_again():
    cut = until_close(events(chat_chunk("Hé")), "text/event-stream")
    with Server(in_turn(cut, Reply(CHAT, headers=EVENT_STREAM))) as server:
        assert fetch(server.url, retries=1).events() == read(CHAT)


def test_a_chunked_stream_ends_with_its_last_chunk():
    start = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    pieces = [start, b"9\r\ndata: a\n\n\r\n"]
    with Server(in_turn(Reply(raw=pieces), Reply(raw=[*pieces, b"0\r\n\r\n"]))) as server:
        with pytest.raises(RowError, match="broke off"):
            fetch(server.url)
        assert [event["data"] for event in fetch(server.url).events()] == ["a"]


STREAM_START = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"


def is_end(event):
    return event["text"] == "end"


def left_open(*pieces, filler=b""):
    def send():
        yield STREAM_START + b"\r\n"
        for piece in [*pieces, *[filler] * 100]:
            yield piece
            time.sleep(0.05)

    return Reply(raw=send())


@pytest.mark.parametrize("filler", [b"", b": ping\n\n", b"event: ping\ndata: {}\n\n", b": pi"])
def test_a_stream_that_stays_open_after_its_last_event_is_read_once(filler):
    with Server(
        lambda request: left_open(b"data: a\r\n\r\ndata: e", b"nd\r\n\r", b"\n", filler=filler)
    ) as server:
        reply = fetch(server.url, is_last=is_end, timeout=3, retries=1)
    assert [event["text"] for event in reply.events() if event["event"] == "message"] == ["a", "end"]
    assert len(server.requests) == 1


def test_done_ends_an_open_stream_too():
    with Server(lambda request: left_open(CHAT)) as server:
        assert fetch(server.url, timeout=3).events() == read(CHAT)


def test_what_follows_the_last_event_still_counts():
    with (
        Server(
            lambda request: left_open(events("end") + events("more"), events({"error": "boom"}))
        ) as server,
        pytest.raises(RowError, match="boom"),
    ):
        fetch(server.url, is_last=is_end)


@pytest.mark.parametrize("parts", [[CHAT], [CHAT[:50], CHAT[50:]]])
def test_a_gzipped_stream(parts):
    body = b"".join(map(gzip.compress, parts))
    with Server(lambda request: Reply(body, headers=EVENT_STREAM | {"Content-Encoding": "gzip"})) as server:
        assert fetch(server.url).events() == read(CHAT)


def test_gzip_that_was_cut_is_no_short_answer():
    headers = {"Content-Type": "text/plain", "Content-Encoding": "gzip"}
    cut = Reply(gzip.compress(b"a b c " * 9, 0)[:-20], headers=headers)
    with Server(lambda request: cut) as server, pytest.raises(RowError, match="broke off"):
        fetch(server.url)


@pytest.mark.parametrize("token", ["{", '{"', "{ x", '{"name":', "{{", "[1,"])
def test_a_token_of_text_may_look_like_the_start_of_json(token):
    found = read(events({"type": "start"}, "Use ", token, {"type": "end"}))
    assert found[2]["data"] == token
