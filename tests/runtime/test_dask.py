import json
import signal
import threading
import time

import pytest

from support.cluster import Cluster
from support.counting import SAYS_YES, findings, rows, wait_until
from support.openai_server import OpenAIServer, calls, verdict
from support.server import Reply, Server

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, {"BOT_TOKEN": "the-workers-token"}) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster, counting):
    running_cluster.grow_to(2)
    counting.log = running_cluster.folder / "calls.log"
    counting.take_calls()
    return running_cluster


def test_the_same_rows_and_verdict_with_a_worker_killed_midway(project, counting, cluster):
    counting.suite(rows(200, failing=range(0, 200, 9), seconds=0.05))
    with project.start("run", "suite.yaml", "--dask", cluster.address, "--report", "dask.json") as process:
        wait_until(lambda: len(counting.calls) >= 50)
        cluster.workers[0].kill()
        process.communicate(timeout=120)
    assert process.returncode == 1
    spread = json.loads((project.folder / "dask.json").read_text())
    assert findings(spread) == findings(project.run("--concurrency", 50).report)


def test_local_files_reach_every_worker_but_dotenv_does_not(project, cluster):
    source = """
        import os, time
        from pathlib import Path
        import shared_words

        def answer(row):
            time.sleep(0.02)
            here = Path(__file__).parent
            assert not (here / ".env").exists() and "LOCAL_ONLY" not in os.environ
            return {"answer": (here / "prompts/word.txt").read_text() + shared_words.END, "pid": os.getppid()}
    """
    project.write("agent.py", source)
    project.write("prompts/word.txt", "ye")
    project.write("lib/shared_words.py", "END = 's'")
    project.write(".env", "LOCAL_ONLY=1")
    project.suite(
        rows(40), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"}, python_path=["lib"]
    )
    result = project.run("--dask", cluster.address)
    assert result.code == 0, result.text
    assert {row["output"]["data"]["pid"] for row in result.report["rows"]} == {w.pid for w in cluster.workers}


def test_workers_use_their_own_secrets_within_the_runs_concurrency_and_rate(project, cluster):
    slots, starts = threading.Semaphore(3), []

    def answer(request):
        starts.append(time.monotonic())
        within = slots.acquire(blocking=False)
        time.sleep(0.05)
        slots.release()
        return {"text": "yes" if within else "too many", "echo": request.headers["X-Token"]}

    with Server(answer) as server:
        headers = {"X-Token": "{{ env.BOT_TOKEN }}"}
        target = {"type": "http", "url": server.url, "headers": headers, "answer": "response.text"}
        project.suite(rows(30), {"yes": SAYS_YES}, target, run={"concurrency": 3})
        result = project.run("--dask", cluster.address)
        assert (result.code, server.requests[0].headers["X-Token"]) == (0, "the-workers-token")
        assert "the-workers-token" not in json.dumps(result.report)
        # Timed from when a worker loaded the suite, since the first request can be slow to arrive.
        project.write("clock.py", "import time\nAT = time.monotonic()\ndef loaded(row, output): return AT")
        loaded = {"type": "python", "function": "clock.py:loaded", "returns": "number"}
        pace = {"concurrency": 3, "rate_limit": "10/s"}
        project.suite(rows(12), {"yes": SAYS_YES, "loaded": loaded}, target, run=pace)
        result = project.run("--dask", cluster.address)
        assert result.code == 0, result.text
        assert starts[-1] - min(score["value"] for score in result.scores("loaded")) >= 1


def test_the_budget_holds_for_the_whole_run_and_resume_finishes_it(project, counting, cluster):
    counting.suite(rows(20), run={"budget": {"calls": 13}})
    assert (project.run("--dask", cluster.address).code, len(counting.take_calls())) == (2, 13)
    assert (project.run("--dask", cluster.address, "--resume").code, len(counting.calls)) == (0, 7)


def test_a_fault_on_the_workers_is_said_once(project, cluster):
    project.write("agent.py", "import not_installed_anywhere\ndef answer(row): ...")
    project.suite(rows(20), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"})
    result = project.run("--dask", cluster.address)
    assert (result.code, len(result.report["errors"])) == (2, 1)
    assert "not_installed_anywhere" in result.report["errors"][0]["message"]


def test_calls_that_the_plan_could_not_count_do_not_spend_an_ample_budget(project, cluster):
    def model(body):
        if body["model"] == "judge":
            return verdict(True)
        return "Done" if body["messages"][-1]["role"] == "tool" else calls(("look", {}))

    with OpenAIServer(model) as server:
        agent = {"type": "openai", "model": "m", "input": "Hi", "tools": [{"name": "look", "result": True}]}
        judge = {"type": "judge", "model": "judge", "rubric": "The answer is right."}
        place = {"base_url": server.base_url}
        project.suite(rows(4), {"good": judge | place}, agent | place, run={"budget": {"calls": 100}})
        result = project.run("--dask", cluster.address)
    assert result.code == 0, result.text
    assert (result.report["target_calls"], result.report["judge_calls"]) == (8, 4)


def test_workers_price_replies_and_an_unpriced_one_stops_the_budget(project, cluster):
    with OpenAIServer(lambda body: verdict(True) | {"model": body["model"]}) as server:
        place = {"base_url": server.base_url}
        agent = {"type": "openai", "model": "m", "input": "Hi"} | place
        scorers = {"good": {"type": "judge", "model": "j", "rubric": "The answer is right."} | place}
        price = {"input": 1e5, "output": 0}
        project.suite(rows(4), scorers, agent, run={"budget": {"cost": 99}}, prices={"m": price, "j": price})
        spent = project.run("--dask", cluster.address).report["usage_by"]
        project.suite(rows(4), scorers, agent, run={"budget": {"cost": 99}}, prices={"m": price})
        stopped = project.run("--dask", cluster.address).report["stopped"]
    assert {spender: usage["cost"] for spender, usage in spent.items()} == {"target": 4, "judges": 4}
    assert "a reply of j has no cost" in stopped


def asked(server):
    models = sorted(body["model"] for body in server.bodies)
    server.requests.clear()
    return models


def jury(server, *models):
    return {"type": "judge", "base_url": server.base_url, "rubric": "It is right.", "jury": list(models)}


def test_resume_asks_only_the_jurors_that_failed(project, cluster):
    down = {"a", "b"}
    with OpenAIServer(lambda body: Reply({}, 400) if body["model"] in down else verdict(True)) as server:
        project.suite([{"answer": "Lima"}], {"good": jury(server, "a", "b", "c")})
        assert (project.run("--dask", cluster.address).code, asked(server)) == (2, ["a", "b", "c"])
        down.remove("b")
        assert (project.run("--dask", cluster.address, "--resume").code, asked(server)) == (2, ["a", "b"])
        down.clear()
        result = project.run("--dask", cluster.address, "--reuse", "report.json")
        assert (result.code, asked(server), result.report["judge_calls"]) == (0, ["a"], 1)


def test_workers_are_given_the_latest_votes_of_a_killed_run(project, cluster):
    down, released = {"a", "b"}, threading.Event()

    def model(body):
        if body["model"] in down:
            return Reply({}, 400)
        if body["model"] == "a":
            released.wait(60)
        return verdict(True, f"cast by {body['model']}")

    def journalled(text):
        return any(text in path.read_text() for path in project.folder.glob(".evalspec/test/*.journal"))

    with OpenAIServer(model) as server:
        project.suite(
            [{"answer": "Lima"}], {"one": jury(server, "a", "b", "c"), "two": jury(server, "a", "e", "f")}
        )
        assert project.run().code == 2
        down.clear()
        asked(server)
        with project.start("run", "suite.yaml", "--resume") as process:
            wait_until(lambda: len(server.requests) == 3 and journalled("cast by b"))
            process.kill()
        released.set()
        asked(server)
        assert (project.run("--dask", cluster.address, "--resume").code, asked(server)) == (0, ["a", "a"])


def test_a_batch_that_turns_slow_is_journalled_before_its_next_row(project, counting, cluster):
    quick, slow, held = rows(100), *rows(102, seconds=0.7)[100:]
    counting.suite([*quick, slow, held], run={"concurrency": 1})
    (hold := cluster.folder / f"hold-{held['id']}").touch()
    with project.start("run", "suite.yaml", "--dask", cluster.address) as process:
        wait_until(lambda: held["id"] in counting.calls)
        journal = next(project.folder.glob(".evalspec/test/*.journal")).read_text()
        hold.unlink()
        process.communicate(timeout=120)
    assert f'"{slow["id"]}"' in journal
    assert (process.returncode, sorted(counting.calls)) == (0, sorted(f"r{n}" for n in range(102)))


def test_rows_that_are_handed_back_are_each_called_once(project, counting, cluster):
    counting.suite(rows(300) + rows(316, seconds=0.6)[300:], run={"concurrency": 4})
    assert project.run("--dask", cluster.address).code == 0
    assert sorted(counting.calls) == sorted(f"r{n}" for n in range(316))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_answer_that_waits_for_its_judge_survives_the_client(project, counting, cluster, how):
    released = threading.Event()
    with OpenAIServer(lambda body: released.wait(60) and verdict(True)) as server:
        counting.suite(rows(1), {"good": jury(server, "a", "b", "c")})
        with project.start("run", "suite.yaml", "--dask", cluster.address) as process:
            wait_until(lambda: server.requests)
            if how == signal.SIGKILL:
                journal = next(project.folder.glob(".evalspec/test/*.journal"))
                wait_until(lambda: '"answer":"yes"' in journal.read_text())
            process.send_signal(how)
            process.communicate(timeout=60)
        released.set()
        assert (project.run("--dask", cluster.address, "--resume").code, counting.calls) == (0, ["r0"])


def test_a_scheduler_that_dies_is_one_message_and_the_run_can_be_resumed(project, counting, tmp_path_factory):
    counting.suite(rows(6), run={"concurrency": 1})
    with Cluster(tmp_path_factory.mktemp("doomed"), {"CALL_LOG": str(counting.log)}) as doomed:
        doomed.grow_to(1)
        (doomed.folder / "hold-r3").touch()
        with project.start("run", "suite.yaml", "--dask", doomed.address) as process:
            wait_until(lambda: "r3" in counting.calls)
            doomed.scheduler.kill()
            stdout, stderr = process.communicate(timeout=120)
    assert (process.returncode, stdout.count("lost the Dask scheduler")) == (2, 1)
    assert all(" rows after " in line for line in stderr.splitlines()), stderr
    assert project.run("--resume").report["reused"]["outputs"] >= 1
