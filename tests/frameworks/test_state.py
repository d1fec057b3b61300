"""`setup` and `teardown` around every kind of live target."""

import signal
import subprocess
import sys

import pytest

from support.cluster import Cluster
from support.counting import wait_until
from support.openai_server import OpenAIServer, calls
from support.server import Server

WORLD = """
import os, tempfile, time
from pathlib import Path

def note(event, row):
    with open(os.environ.get("EVENTS", "events.log"), "a") as log:
        log.write(f"{event}:{row['id']}\\n")
    while Path(f"hold-{event}-{row['id']}").exists():
        time.sleep(0.01)
    if row.get("breaks") == event:
        raise ValueError(f"{event} broke")

def open_shop(row):
    note("setup", row)
    descriptor, path = tempfile.mkstemp(dir=os.environ["SHOPS"])
    os.close(descriptor)
    return {"path": path, "url": os.environ.get("SERVICE"), "order": row.get("order", "A1")}

def close_shop(row, state):
    refunds = Path(state["path"]).read_text().split()
    os.unlink(state["path"])
    note("teardown", row)
    return {"refunds": refunds}
"""
AGENT = """
import os
from world import note

def refund(shop, order):
    with open(shop, "a") as file:
        file.write(order + "\\n")
    return "done"

def answer(shop, row):
    note("agent", row)
    if row.get("breaks") == "process":
        os._exit(3)
    return refund(shop, "A1")
"""
STATE = {"setup": "world.py:open_shop", "teardown": "world.py:close_shop"}
PYTHON = {"type": "python", "function": "agent.py:answer", **STATE}
PYTHON["args"] = {"shop": "{{ state.path }}", "row": "{{ row }}"}
ONCE = {"once": {"type": "expr", "assert": 'output.state.refunds == ["A1"]'}}
ROWS = [{"id": name} for name in "abc"]


class Shop:
    def __init__(self, project, shops):
        self.project, self.shops = project, shops
        self.log = project.folder / "events.log"
        subprocess.run(["git", "init", "--quiet"], check=True)
        project.write(".gitignore", "*.log\nhold-*\n")
        project.write("world.py", WORLD)
        project.write("agent.py", AGENT)

    def events(self):
        return self.log.read_text().split() if self.log.exists() else []

    def is_tidy(self):
        return not list(self.shops.iterdir())


@pytest.fixture
def shop(project, tmp_path_factory, monkeypatch):
    shops = tmp_path_factory.mktemp("shops")
    monkeypatch.setenv("SHOPS", str(shops))
    monkeypatch.setenv("EVENTS", str(project.folder / "events.log"))
    return Shop(project, shops)


def test_each_row_and_repeat_has_its_own_world(project, shop):
    project.suite(ROWS, ONCE, PYTHON)
    result = project.run("--repeats", 3)
    assert result.code == 0, result.text
    assert [row["output"]["state"] for row in result.report["rows"]] == [{"refunds": ["A1"]}] * 9
    assert len(shop.events()) == 27
    assert "refunds" in project.evalspec("report", "report.json", "--id", "a").stdout
    assert shop.is_tidy()


def test_an_output_is_reused_until_the_code_of_setup_changes(project, shop):
    project.suite(ROWS, ONCE, PYTHON)
    project.run(report="first.json")
    assert project.run("--reuse", "first.json").code == 0
    assert len(shop.events()) == 9
    project.write("world.py", WORLD + "\nSEED = 2\n")
    assert project.run("--reuse", "first.json").code == 0
    assert len(shop.events()) == 18


def test_teardown_follows_errors_and_crashes(project, shop):
    rows = [{"id": each, "breaks": each} for each in ("setup", "agent", "teardown", "process", "nothing")]
    project.suite(rows, ONCE, PYTHON, run={"concurrency": 1})
    result = project.run()
    errors = [row.get("error") for row in result.report["rows"]]
    assert result.code == 2
    assert errors[0].startswith("setup: world.py:open_shop raised ValueError: setup broke")
    assert errors[1].startswith("agent.py:answer raised ValueError: agent broke")
    assert errors[2].startswith("teardown: world.py:close_shop raised ValueError: teardown broke")
    assert "ended its worker process" in errors[3]
    assert errors[4] is None
    assert [row.get("request") is None for row in result.report["rows"]] == [True] * 4 + [False]
    assert "teardown:setup" not in shop.events()
    assert shop.is_tidy()


@pytest.mark.parametrize(
    ("stage", "concurrency"), [("setup", 2), ("agent", 2), ("agent", 1), ("teardown", 2)]
)
def test_an_interrupt_tears_down_and_the_row_is_done_again(project, shop, stage, concurrency):
    project.suite(ROWS[:1], ONCE, PYTHON, run={"concurrency": concurrency})
    hold = project.write(f"hold-{stage}-a", "")
    with project.start("run", "suite.yaml") as process:
        wait_until(lambda: f"{stage}:a" in shop.events())
        process.send_signal(signal.SIGINT)
        if stage != "agent":
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            hold.unlink()
        process.communicate(timeout=60)
    assert shop.events().count("teardown:a") == 1
    assert shop.is_tidy()
    hold.unlink(missing_ok=True)
    assert project.run("--resume").code == 0
    assert shop.events().count("setup:a") == 2


def test_a_tool_gets_the_state_and_a_conversation_keeps_it(project, shop):
    def model(body):
        last = body["messages"][-1]
        return calls(("refund", {"order": last["content"]})) if last["role"] == "user" else "Done."

    tool = {"name": "refund", "function": "agent.py:refund", "args": {"shop": "{{ state.path }}"}}
    tool["parameters"] = {"type": "object", "properties": {"order": {"type": "string"}}}
    scorers = {"both": {"type": "expr", "assert": 'output.state.refunds == [row.order, "Z9"]'}}
    rows = [{"id": "a", "order": "A1"}, {"id": "b", "order": "B2"}]
    with OpenAIServer(model) as server, OpenAIServer(model) as other:
        target = {"type": "openai", "model": "m", "tools": [tool], "turns": ["{{ state.order }}", "Z9"]}
        project.suite(rows, scorers, target | STATE)
        env = {"OPENAI_BASE_URL": server.base_url, "OPENAI_API_KEY": "local"}
        result = project.run("--repeats", 2, env=env, report="first.json")
        assert result.code == 0, result.text
        project.run("--reuse", "first.json", env=env | {"OPENAI_BASE_URL": other.base_url})
    assert len(other.requests) == 8


def test_setup_names_a_server_and_its_other_values_are_escaped(project, shop):
    with Server(lambda request: {"reply": request.path}) as server:
        target = {
            "type": "http",
            "url": "{{ state.url }}/orders/{{ state.order }}",
            "answer": "response.reply",
        }
        scorers = {"path": {"type": "equals", "expected": "/orders/a%2Fb%3Fc"}}
        project.suite([{"id": "a", "order": "a/b?c"}], scorers, target | STATE)
        assert project.run(env={"SERVICE": server.url}).code == 0


def test_a_command_in_shards_and_on_a_cluster(project, shop, tmp_path_factory):
    program = "import sys; print('A1', file=open(sys.argv[1], 'a')); print('done')"
    target = {"type": "command", "argv": [sys.executable, "-c", program, "{{ state.path }}"]}
    project.suite(ROWS, ONCE, target | STATE)
    for shard in "12":
        project.run("--shard", f"{shard}/2", report=f"{shard}.json")
    assert project.evalspec("merge", "1.json", "2.json").code == 0
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.grow_to(1)
        assert project.run("--dask", cluster.address).statuses("once") == ["passed"] * 3
    assert len(shop.events()) == 12
    assert shop.is_tidy()


def test_a_secret_in_the_state_is_masked(project, shop):
    project.write("world.py", WORLD.replace('{"refunds": refunds}', '{"key": os.environ["SHOP_API_KEY"]}'))
    project.suite(ROWS[:1], {"any": {"type": "expr", "assert": "len(output.state.key) > 9"}}, PYTHON)
    result = project.run(env={"SHOP_API_KEY": "sk-4f9a8b7c6d5e4f3a2b1c"})
    assert result.code == 0
    assert result.report["rows"][0]["output"]["state"] == {"key": "[env.SHOP_API_KEY]"}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"setup": None}, "Only the templates of a target with `setup` see `state`"),
        ({"teardown": None}, "the target does not report `output.state`"),
        ({"teardown": "world.py:open_shop"}, "cannot be called with 2 arguments"),
        ({"args": {"shop": "state.path", "row": "{{ row }}"}}, "is taken as plain text"),
    ],
)
def test_mistakes_are_found_before_the_run(project, shop, edit, words):
    project.suite(ROWS, ONCE, {key: each for key, each in (PYTHON | edit).items() if each})
    result = project.evalspec("validate", "suite.yaml")
    assert result.code == 1
    assert words in result.text


def test_diff_asks_for_review_of_the_world_and_not_of_the_agent(project, shop):
    project.write("world.py", WORLD + "\nSEED = Path('seed.sql')\n")
    project.write("seed.sql", "insert 1;")
    project.suite(ROWS, ONCE, PYTHON)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", *identity, "commit", "--quiet", "-m", "base"], check=True)

    def diff():
        return project.evalspec("diff", "--base", "HEAD").text

    project.write("agent.py", AGENT.replace("done", "ok"))
    assert "the agent under test changed" in diff()
    assert "`teardown`" not in diff()
    project.write("seed.sql", "insert 2;")
    assert "a file that `setup` or `teardown` names changed" in diff()
    project.write("world.py", WORLD.replace('"refunds": refunds', '"refunds": ["A1"]'))
    assert "the code of `setup` or `teardown` was edited" in diff()
