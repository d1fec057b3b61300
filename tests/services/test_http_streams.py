import random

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
