"""Images and PDFs reach a model as media, never as text."""

import json
import re
from base64 import b64encode

import pytest

from evalspec.compiler import check_suite
from support.openai_server import calls, verdict

PNG, PDF = b"\x89PNG\r\n\x1a\n\xff\xfe", b"%PDF-1.4\n\xff"
PNG_DATA, PDF_DATA = (b64encode(each).decode() for each in (PNG, PDF))
PNG_URL = f"data:image/png;base64,{PNG_DATA}"
IMAGE = {"type": "image_url", "image_url": {"url": PNG_URL}}
KINDS = {
    "chat": ["image_url", "file"],
    "responses": ["input_image", "input_file"],
    "anthropic": ["image", "document"],
}
JUDGE = {"type": "judge", "model": "j", "rubric": "True to the picture."}


@pytest.fixture(autouse=True)
def files(project):
    project.write("cat.png", PNG)
    project.write("bill.pdf", PDF)


def media(body):
    """The kinds of the parts that hold our files. Those must be nowhere else."""
    parts = [part for each in body.get("messages") or body["input"] for part in listed(each)]
    kinds = [part["type"] for part in parts if PNG_DATA in str(part) or PDF_DATA in str(part)]
    assert len(kinds) == len(re.findall(f"{re.escape(PNG_DATA)}|{re.escape(PDF_DATA)}", json.dumps(body)))
    return kinds


def listed(item):
    content = item.get("content") or item.get("output")
    parts = content if isinstance(content, list) else []
    return [inner for part in parts for inner in listed(part) or [part]]


def user(*content):
    return [{"role": "user", "content": list(content)}]


@pytest.mark.parametrize(
    "written",
    [
        user("What is it?", {"file": "cat.png"}, {"file": "bill.pdf"}),
        user({"file": "{{ row.photo }}"}, {"file": "{{ row.bill }}"}),
        user({"type": "image_url", "image_url": {"url": "{{ row.photo }}"}}, {"file": "bill.pdf"}),
        "{{ row.parts }}",
        "Is {{ row.url }} on data:application/pdf;base64," + PDF_DATA + "?",
    ],
)
def test_files_reach_the_model(run, serve, target, api, written):
    server = serve("A cat.")
    row = {"photo": "cat.png", "bill": "bill.pdf", "url": PNG_URL, "parts": [IMAGE, {"file": "bill.pdf"}]}
    assert run([row], target=target | {"input": written}).code == 0
    assert media(server.bodies[0]) == KINDS[api]


def test_a_column_of_files_reaches_the_model_and_the_judge(run, serve, target, api):
    server = serve("A cat.", verdict(True))
    dataset = {"type": "file", "path": "rows.jsonl", "files": ["photo", "bill"]}
    row = {"photo": {"file": "cat.png"}, "bill": {"file": "bill.pdf"}}
    asked = {"input": "Is {{ row.photo }} on {{ row.bill }}?"}
    assert run([row], {"true": JUDGE | {"api": api} | asked}, target | asked, dataset=dataset).code == 0
    assert [media(body) for body in server.bodies] == [KINDS[api]] * 2


def test_a_tool_can_give_an_image(run, serve, target, api):
    server = serve(calls(("look", {})), "A cat.")
    assert (
        run(
            [{"q": "Look"}], target=target | {"tools": [{"name": "look", "result": {"file": "cat.png"}}]}
        ).code
        == 0
    )
    assert media(server.bodies[1]) == KINDS[api][:1]


def test_the_judge_sees_once_what_the_model_saw(run, serve, target, api):
    server = serve("A cat.", verdict(True))
    rows = [{"input": user("What is it?", {"file": "cat.png"}, {"file": "bill.pdf"})}]
    assert run(rows, {"true": JUDGE | {"api": api}}, target | {"input": "{{ row.input }}"}).code == 0
    assert media(server.bodies[1]) == KINDS[api]


@pytest.mark.parametrize(
    "judge",
    [
        JUDGE,
        JUDGE | {"input": "The user sent {{ row.input }}"},
        {"type": "judge", "model": "j", "prompt": "Is {{ row.input }} {{ output.answer }}"},
    ],
)
def test_a_judge_gets_a_recorded_image(run, serve, judge):
    server = serve(verdict(True))
    assert run([{"input": user(IMAGE), "answer": "A cat."}], {"true": judge}).code == 0
    assert media(server.bodies[0]) == ["image_url"]


def test_a_file_that_the_agent_names_is_not_read(run, serve):
    server = serve(verdict(True))
    target = {"type": "recorded", "messages": "row.chat", "data": "row.chat"}
    chat = [*user({"file": "bill.pdf"}), {"role": "assistant", "content": "Here"}]
    run([{"chat": chat}], {"true": JUDGE | {"context": "{{ output.data }}"}}, target)
    assert media(server.bodies[0]) == []


@pytest.mark.parametrize(
    ("name", "told"), [("dog.png", "cannot be read"), ("../out.pdf", "outside"), ("none.png", "is empty")]
)
def test_a_rows_file_that_cannot_be_sent_costs_nothing(project, run, serve, name, told):
    server = serve("unused")
    project.write("none.png", b"")
    result = run(
        [{"q": user({"file": name})}], target={"type": "openai", "model": "m", "input": "{{ row.q }}"}
    )
    assert (told in result.report["rows"][0]["error"], server.requests) == (True, [])


def test_a_suites_file_is_checked_when_it_is_compiled(project):
    project.write("none.png", b"")
    target = {"type": "openai", "model": "m", "input": user({"file": "none.png"}, {"file": "dog.png"})}
    suite = project.suite([{"id": "a"}], {"clean": {"type": "no_pii"}}, target)
    assert [each.code for each in check_suite(suite).diagnostics] == ["unreadable-file", "missing-file"]


def test_a_changed_image_is_not_reused(project, serve):
    server = serve("A cat.")
    target = {"type": "openai", "model": "m", "input": "{{ row.q }}"}
    project.suite([{"q": user({"file": "cat.png"})}], {"clean": {"type": "no_pii"}}, target)
    project.run(report="first.json")
    project.run("--reuse", "first.json")
    project.write("cat.png", PNG + b"more")
    project.run("--reuse", "first.json")
    assert len(server.requests) == 2
