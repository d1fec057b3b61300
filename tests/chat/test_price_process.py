"""The bundled table of prices loads in a process of its own, which no run depends on or leaves behind."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from support.openai_server import model_target, says

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
LISTED_COST = (1000 * 0.4 + 100 * 1.6) / 1e6
ROWS = [{"id": str(number), "q": f"Hi {number}"} for number in range(4)]
TARGET = model_target("chat") | {"model": "gpt-4.1-mini", "input": "{{ row.q }}"}
CLEAN = {"clean": {"type": "no_pii"}}


def runs_the_table(process):
    with suppress(psutil.NoSuchProcess):
        return any("price_table" in word for word in process.cmdline())
    return False


def table_processes():
    return list(filter(runs_the_table, psutil.Process().children(recursive=True)))


@pytest.fixture
def seen(serve):
    """The table's processes that were there at some call."""
    processes = set()

    def model(body):
        processes.update(table_processes())
        return says("Hi", usage=USAGE) | {"model": body["model"]}

    serve(model)
    return processes


def costs(result):
    return [row["output"]["usage"]["cost"] for row in result.report["rows"]]


@pytest.mark.parametrize(("prices", "processes"), [({"gpt-4.1-mini": {"input": 1, "output": 1}}, 0), ({}, 1)])
def test_it_starts_only_for_a_model_without_a_price_and_ends_with_the_run(run, seen, prices, processes):
    assert run(ROWS, CLEAN, TARGET, prices=prices).code == 0
    assert (len(seen), table_processes()) == (processes, [])


@pytest.mark.parametrize(("model", "cost"), [("gpt-4.1-mini", len(ROWS) * LISTED_COST), ("our-own", None)])
def test_the_process_that_times_the_calls_never_loads_it(project, seen, model, cost):
    project.suite(ROWS, CLEAN, TARGET | {"model": model})
    program = "import sys; from evalspec.compiler import compile_suite; from evalspec.runtime import run; "
    program += "print(run(compile_suite('suite.yaml')).usage.cost or 0, 'genai_prices' in sys.modules)"
    printed, is_loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert (float(printed), is_loaded) == (pytest.approx(cost or 0), "False")


def test_variants_share_it(project, seen):
    variants = {name: {"target": TARGET | {"system": name}} for name in ("kind", "brief", "formal")}
    project.suite(ROWS, CLEAN, TARGET, variants=variants)
    assert (project.evalspec("run", "suite.yaml").code, len(seen)) == (0, 1)


@pytest.mark.parametrize("row", [0, 2])
def test_replies_are_priced_even_if_it_is_killed(run, serve, row):
    def model(body):
        if body["messages"][-1]["content"] == ROWS[row]["q"]:
            (process,) = table_processes()
            process.kill()
        return says("Hi", usage=USAGE) | {"model": body["model"]}

    serve(model)
    assert costs(run(ROWS, CLEAN, TARGET)) == pytest.approx([LISTED_COST] * len(ROWS))


def test_replies_are_priced_even_if_it_cannot_start(run, seen, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert costs(run(ROWS, CLEAN, TARGET)) == pytest.approx([LISTED_COST] * len(ROWS))
    assert not seen


def test_it_does_not_outlive_a_killed_run(project, serve):
    found = []

    def model(body):
        found.extend(table_processes())
        command.kill()
        return says("Hi")

    serve(model)
    project.suite(ROWS[:1], CLEAN, TARGET)
    with project.start("run", "suite.yaml") as command:
        command.communicate(timeout=60)
    (process,) = found
    deadline = time.monotonic() + 30
    while runs_the_table(process) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not runs_the_table(process)
