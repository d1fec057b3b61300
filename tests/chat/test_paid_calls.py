import threading
import time

from support.openai_server import calls, verdict
from support.server import Reply

ROWS = [{"answer": "Lima"}]
JURY = {"type": "judge", "rubric": "The answer is right.", "jury": ["a", "b", "c"]}
LOOP = {"type": "openai", "model": "m", "input": "{{ row.q }}", "tools": [{"name": "look", "result": True}]}


def asked(server):
    models = sorted(body["model"] for body in server.bodies)
    server.requests.clear()
    return models


def looks_then_answers(body):
    return "Done" if body["messages"][-1]["role"] == "tool" else calls(("look", {}))


def test_resume_asks_only_the_juror_that_failed(serve, project):
    down = {"a", "b"}
    server = serve(lambda body: Reply({}, 400) if body["model"] in down else verdict(body["model"] != "c"))
    project.suite(ROWS, {"good": JURY})
    assert (project.run().code, asked(server)) == (2, ["a", "b", "c"])
    assert (project.run("--resume").code, asked(server)) == (2, ["a", "b"])
    down.remove("b")
    assert (project.run("--resume").code, asked(server)) == (2, ["a", "b"])
    down.clear()
    result = project.run("--reuse", "report.json")
    assert (result.code, asked(server), result.report["judge_calls"]) == (0, ["a"], 1)
    votes = [(vote["model"], vote["value"]) for vote in result.scores("good")[0]["votes"]]
    assert votes == [("a", True), ("b", True), ("c", False)]


def test_votes_survive_a_kill(serve, project):
    released = threading.Event()
    server = serve(lambda body: (body["model"] != "b" or released.wait(60)) and verdict(True, "cast"))
    project.suite(ROWS, {"good": JURY})

    def journalled():
        files = [path for path in project.folder.glob(".evalspec/test/[!.]*") if path.is_file()]
        return any(path.read_text().count("cast") == 2 for path in files)

    with project.start("run", "suite.yaml") as process:
        deadline = time.monotonic() + 60
        while not (len(server.requests) == 3 and journalled()) and time.monotonic() < deadline:
            time.sleep(0.02)
        process.kill()
    released.set()
    asked(server)
    assert (project.run("--resume").code, asked(server)) == (0, ["b"])


def test_a_tied_jury_is_asked_afresh(serve, project):
    server = serve(verdict(True), verdict(False), verdict(True))
    project.suite(ROWS, {"good": JURY | {"jury": ["a", "b"]}}, run={"concurrency": 1})
    assert (project.run().code, asked(server)) == (2, ["a", "b"])
    assert (project.run("--resume").code, asked(server)) == (0, ["a", "b"])


def test_each_step_of_a_tool_loop_counts_against_the_budget(serve, run):
    server = serve(looks_then_answers)
    rows = [{"q": f"q{number}"} for number in range(5)]
    result = run(rows, None, LOOP, run={"concurrency": 1, "budget": {"calls": 6}})
    assert (result.code, len(server.requests), result.report["target_calls"]) == (2, 6, 6)


def test_turns_a_simulated_user_and_a_second_asking_are_counted(serve, run):
    server = serve("Hello", "More [END]", "Bye", "no verdict", verdict(True))
    target = {"type": "openai", "model": "m", "turns": ["Hi"], "user": {"model": "u", "goal": "Ask."}}
    report = run(ROWS, {"good": {"type": "judge", "rubric": "Polite.", "model": "j"}}, target).report
    assert (report["target_calls"], report["judge_calls"], len(server.requests)) == (3, 2, 5)


def test_an_unknown_model_stops_the_run(serve, run):
    server = serve(Reply({"error": {"code": "model_not_found"}}, 404))
    result = run([{"q": f"q{number}"} for number in range(5)], None, LOOP)
    assert (result.code, len(server.requests)) == (2, 1)
    assert "Check the model name, m," in result.report["stopped"]
