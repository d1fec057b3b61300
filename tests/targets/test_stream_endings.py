import json

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.server import Reply, Server

TEXT = {"type": "text", "delta": "Her address is"}
CREATED, STARTED, STOPPED = {"type": "response.created"}, {"type": "message_start"}, {"type": "message_stop"}
FAILED = {"type": "response.failed", "response": {"status": "failed", "error": {"message": "oops"}}}


def stop(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


def streamed(project, events, **options):
    text = "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in events)
    with Server(
        lambda request: Reply(text.encode(), headers={"Content-Type": "text/event-stream"})
    ) as server:
        target = {"type": "http", "url": server.url, "answer": "response[0].text", **options}
        rows = [{"id": each} for each in "abc"]
        suite = project.suite(
            rows, {"clean": {"type": "no_pii"}}, target, run={"concurrency": 1, "retries": 0}
        )
        return run(compile_suite(suite)), len(server.requests)


@pytest.mark.parametrize(
    "events",
    [["Hi", "[DONE]"], [CREATED, TEXT, {"type": "response.completed"}], [STARTED, stop("end_turn"), STOPPED]],
)
def test_a_stream_that_ends_as_a_model_api_does_needs_no_last_event(project, events):
    assert streamed(project, events)[0].verdict == "passed"


@pytest.mark.parametrize(
    ("events", "options", "told"),
    [
        ([CREATED, TEXT], {}, "before the last event"),
        ([STARTED, stop("end_turn")], {}, "before the last event"),
        ([STARTED, stop("max_tokens"), STOPPED], {}, "token limit"),
        (
            [STARTED, stop("max_tokens"), STOPPED],
            {"last_event": 'event.data.type == "message_stop"'},
            "token limit",
        ),
        ([CREATED, TEXT, FAILED, "[DONE]"], {}, "oops"),
        ([CREATED, TEXT, {"type": "response.incomplete"}, "[DONE]"], {}, "response.incomplete"),
        ([{"choices": [{"delta": {}, "finish_reason": "sensitive"}]}, "[DONE]"], {}, "content filter"),
    ],
)
def test_half_a_stream_is_an_error(project, events, options, told):
    report, _ = streamed(project, events, **options)
    assert (report.verdict, told in report.errors[0].message) == ("error", True)


def test_a_format_of_the_services_own_must_say_how_it_ends(project):
    report, requests = streamed(project, [TEXT])
    assert (report.verdict, "`last_event" in report.stopped, requests) == ("error", True, 1)
    assert (
        streamed(project, [TEXT, {"type": "end"}], last_event='event.data.type == "end"')[0].verdict
        == "passed"
    )
