import json
import threading
import time

import pytest

from support.cluster import Cluster
from support.counting import SAYS_YES, findings, rows, wait_until
from support.server import Server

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
            return {"answer": (here / "prompts/word.txt").read_text() + shared_words.END, "pid": os.getpid()}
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
        starts.clear()
        project.suite(rows(12), {"yes": SAYS_YES}, target, run={"concurrency": 3, "rate_limit": "10/s"})
        assert project.run("--dask", cluster.address).code == 0
        assert starts[-1] - starts[0] >= 0.9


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
