"""A tool loop or a conversation that is cut off goes on from its last reply."""

import json
import os
import signal
import threading
import time

import pytest

from support.counting import wait_until
from support.openai_server import calls
from support.server import Reply

ANSWERED = {"answered": {"type": "expr", "assert": 'output.answer == "Done"'}}
LOOP = {"type": "openai", "model": "m", "input": "Hi", "tools": [{"name": "look", "result": True}]}


def lengths(server):
    """How many messages each request since the last look had."""
    found = [len(body["messages"]) for body in server.bodies]
    server.requests.clear()
    return found


def looks_twice(body):
    return "Done" if len(body["messages"]) == 5 else calls(("look", {}))


@pytest.fixture
def cut_off(serve, project):
    """Starts `suite.yaml`, and ends it while the model is working on a request that `holds`."""

    def start(model, holds, how=signal.SIGKILL):
        reached, released = threading.Event(), threading.Event()

        def held_model(body):
            if holds(body):
                reached.set()
                released.wait(60)
            return model(body)

        server = serve(held_model)
        with project.start("run", "suite.yaml") as process:
            wait_until(reached.is_set)
            process.send_signal(how)
            process.communicate(timeout=60)
        released.set()
        server.requests.clear()
        return server

    return start


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_tool_loop_goes_on_with_the_usage_and_latency_of_all_its_steps(project, cut_off, how):
    def model(body):
        time.sleep(0.3 if len(body["messages"]) == 1 else 0)
        return looks_twice(body)

    project.suite([{"id": "a"}], ANSWERED, LOOP)
    server = cut_off(model, lambda body: len(body["messages"]) == 5, how)
    result = project.run("--resume")
    assert (result.code, lengths(server), result.report["target_calls"]) == (0, [5], 1)
    output = result.report["rows"][0]["output"]
    assert [call["result"] for call in output["tool_calls"]] == [True, True]
    assert output["usage"] == {"input_tokens": 30, "output_tokens": 15}
    assert output["latency"] >= 0.3


def test_the_model_is_asked_again_once_a_tool_answers_differently(project, cut_off):
    project.write("tools.py", "def look(): return open('stock.txt').read()")
    project.write("stock.txt", "7 left")
    project.suite([{"id": "a"}], ANSWERED, LOOP | {"tools": [{"name": "look", "function": "tools.py:look"}]})
    server = cut_off(looks_twice, lambda body: len(body["messages"]) == 5)
    project.write("stock.txt", "none left")
    assert (project.run("--resume", "--assume-unchanged").code, lengths(server)) == (0, [3, 5])


def test_one_repeat_never_takes_the_steps_of_another(project, cut_off):
    project.suite([{"id": "a"}], ANSWERED, LOOP, run={"repeats": 2, "concurrency": 1})
    server = cut_off(looks_twice, lambda body: len(body["messages"]) == 5)
    assert (project.run("--resume").code, lengths(server)) == (0, [5, 1, 3, 5])


def test_a_conversation_goes_on_without_asking_agent_or_user_twice(project, cut_off):
    def model(body):
        if body["model"] == "u":
            return f"Question {len(body['messages'])}"
        return "Done"

    user = {"model": "u", "goal": "Ask.", "max_turns": 2}
    project.suite([{"id": "a"}], ANSWERED, {"type": "openai", "model": "m", "user": user})
    server = cut_off(model, lambda body: (body["model"], len(body["messages"])) == ("m", 3))
    result = project.run("--resume")
    assert (result.code, lengths(server)) == (0, [3])
    said = [message["content"] for message in result.report["rows"][0]["output"]["messages"]]
    assert said == ["Question 2", "Done", "Question 4", "Done"]


def test_a_row_that_ended_in_an_error_begins_again(project, cut_off):
    never_ends = True

    def model(body):
        return calls(("look", {})) if never_ends else "Done"

    target = LOOP | {"input": "{{ row.id }}", "max_steps": 2}
    project.suite([{"id": "a"}, {"id": "b"}], ANSWERED, target, run={"concurrency": 1})
    server = cut_off(model, lambda body: body["messages"][0]["content"] == "b")
    never_ends = False
    assert (project.run("--resume").code, lengths(server)) == (0, [1, 1])


@pytest.mark.parametrize(("status", "asked_again"), [(500, [3, 5]), (400, [1, 3, 5])])
def test_a_passing_failure_does_not_lose_the_steps_before_it(project, serve, status, asked_again):
    server = serve(calls(("look", {})), Reply({}, status))
    project.suite([{"id": "a"}], ANSWERED, LOOP, run={"retries": 0})
    assert (project.run().code, lengths(server)) == (2, [1, 3])
    server.model = looks_twice
    assert (project.run("--resume").code, lengths(server)) == (0, asked_again)


def test_a_step_that_holds_a_secret_is_left_out_and_asked_again(project, serve):
    os.environ["OPENAI_API_KEY"] = key = "sk-a-key-that-the-model-echoes"
    server = serve(calls(("look", {"key": key})), Reply({}, 401), calls(("look", {})), "Done")
    project.suite([{"id": "a"}], ANSWERED, LOOP)
    assert (project.run().code, lengths(server)) == (2, [1, 3])
    journal = next(project.folder.glob(".evalspec/test/*.journal")).read_text()
    assert key not in journal
    assert (project.run("--resume").code, lengths(server)) == (0, [1, 3])


def test_replies_from_the_journal_count_towards_neither_usage_nor_budget(project, cut_off):
    def model(body):
        return "Question" if body["model"] == "u" else looks_twice(body)

    target = {"type": "openai", "model": "m", "tools": LOOP["tools"]}
    user = {"model": "u", "goal": "Ask.", "max_turns": 1}
    settings = {"concurrency": 1, "budget": {"tokens": 20}}
    project.suite([{"id": "a"}, {"id": "b"}], ANSWERED, target | {"user": user}, run=settings)
    server = cut_off(model, lambda body: len(body["messages"]) == 5)
    result = project.run("--resume")
    assert (result.code, len(server.requests), result.report["target_calls"]) == (0, 5, 5)
    assert result.report["usage"] == {"input_tokens": 50, "output_tokens": 25}


def test_an_interrupted_run_reports_the_tokens_of_its_unfinished_rows(project, cut_off):
    project.suite([{"id": "a"}], ANSWERED, LOOP)
    cut_off(looks_twice, lambda body: len(body["messages"]) == 5, signal.SIGINT)
    report = json.loads(next(project.folder.glob(".evalspec/test/*.json")).read_text())
    assert report["usage"] == {"input_tokens": 20, "output_tokens": 10}
