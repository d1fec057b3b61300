import json
import random
import signal
import time

import pytest

from support.counting import rows, wait_until
from support.openai_server import OpenAIServer, verdict


def judge(server, rubric="Is it kind?"):
    return {"type": "judge", "base_url": server.base_url, "model": "m", "rubric": rubric}


def journalled(project):
    """The ids of the rows with an output on disk."""
    lines = [
        line for path in project.folder.glob(".evalspec/*/*.journal") for line in path.open().readlines()[1:]
    ]
    return {entry["id"] for line in lines if line.endswith("\n") and (entry := json.loads(line))["output"]}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_goes_on_where_it_was(project, counting, how):
    counting.suite(rows(10), run={"concurrency": 1})
    hold = project.write("hold-r3", "")
    with project.start("run", "suite.yaml", "--report", "partial.json") as process:
        wait_until(lambda: "r3" in counting.calls)
        process.send_signal(how)
        process.communicate(timeout=60)
    if how != signal.SIGKILL:
        partial = json.loads((project.folder / "partial.json").read_text())
        assert (process.returncode, partial["verdict"], len(partial["rows"])) == (2, "error", 3)
        assert partial["gates"][0]["value"] is None
    hold.unlink()
    counting.take_calls()
    result = project.run("--resume")
    assert (result.code, counting.calls) == (0, [f"r{n}" for n in range(3, 10)])
    assert result.report["reused"]["outputs"] == 3


def test_resume_retries_only_the_errors(project, counting):
    counting.suite(rows(5))
    broken = project.write("break-r2", "")
    assert project.run().code == 2
    broken.unlink()
    counting.take_calls()
    assert (project.run("--resume").code, counting.calls) == (0, ["r2"])


def test_a_paid_output_survives_a_kill_while_its_judge_is_out(project, counting):
    with OpenAIServer(lambda body: time.sleep(30) or verdict(True)) as server:
        counting.suite(rows(3), {"kind": judge(server)})
        with project.start("run", "suite.yaml") as process:
            wait_until(lambda: len(server.requests) == 3)
            process.kill()
        server.model = lambda body: verdict(True)
        counting.take_calls()
        assert (project.run("--resume").code, counting.calls) == (0, [])


def test_resume_refuses_a_changed_target(project, counting):
    counting.suite(rows(2))
    project.write("break-r1", "")
    project.run()
    with (project.folder / "agent.py").open("a") as agent:
        agent.write("\nMOOD = 'new'\n")
    counting.take_calls()
    result = project.evalspec("run", "suite.yaml", "--resume")
    assert (result.code, counting.calls) == (2, [])
    assert "have changed" in result.stderr


def test_a_line_cut_short_is_dropped(project, counting):
    counting.suite(rows(4), run={"concurrency": 1, "budget": {"calls": 3}})
    project.run()
    (journal,) = project.folder.glob(".evalspec/*/*.journal")
    journal.write_bytes(journal.read_bytes()[:-20])
    counting.take_calls()
    assert (project.run("--resume").code, counting.calls) == (0, ["r2", "r3"])


def test_twenty_kills_repeat_no_recorded_call(project, counting):
    counting.suite(rows(400, failing=range(0, 400, 7), seconds=0.02), run={"concurrency": 4})
    moments = random.Random(6)
    # However late the kills come, no run gets to its end and drops the journal.
    hold = project.write("hold-r399", "")
    for _ in range(20):
        recorded = journalled(project)
        calls = moments.randrange(25)
        with project.start("run", "suite.yaml", "--resume") as process:
            wait_until(lambda calls=calls: len(counting.calls) >= calls or "r399" in counting.calls)
            time.sleep(moments.random() * (0.03 if calls > 3 else 0.3))
            process.kill()
        assert not recorded & set(counting.take_calls())
    hold.unlink()
    recorded = journalled(project)
    resumed = project.run("--resume")
    assert recorded and not recorded & set(counting.calls)
    clean = project.run("--concurrency", 50)
    assert (resumed.code, resumed.scores("yes")) == (1, clean.scores("yes"))


def test_two_runs_in_one_folder_do_not_collide(project, counting):
    counting.suite(rows(3), run={"concurrency": 1})
    hold = project.write("hold-r1", "")
    with project.start("run", "suite.yaml") as first:
        wait_until(lambda: "r1" in counting.calls)
        with project.start("run", "suite.yaml") as second:
            wait_until(lambda: counting.calls.count("r1") == 2)
            hold.unlink()
            assert (first.wait(60), second.wait(60)) == (0, 0)
    reports = [json.loads(path.read_text()) for path in project.folder.glob(".evalspec/*/*.json")]
    assert [len(report["rows"]) for report in reports] == [3, 3]
