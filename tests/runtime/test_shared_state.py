"""Scorers that read what the agent left behind, and agents that reach for their scorers."""

import pytest

from support.counting import rows
from support.openai_server import OpenAIServer, calls

TARGET = {"type": "python", "function": "agent.py:answer"}
MINE = {"mine": {"type": "python", "function": "checks.py:check"}}
BESIDE_AGENT = {"mine": {"type": "python", "function": "agent.py:check"}}
AGENT = """
    import os, ledger
    def answer(row):
        with open(".evalspec/calls", "a") as log:
            log.write(row["id"] + " ")
        if row["id"] == "r2" and os.path.exists(".evalspec/down"):
            raise ValueError("down")
        if row["id"] == "r1":
            ledger.REFUNDS.append(row["id"])
        return "yes"
"""
NO_REFUND = "import ledger\ndef check(row, output): return row['id'] not in ledger.REFUNDS\n"


def take_calls(project):
    log = project.folder / ".evalspec/calls"
    made = sorted(log.read_text().split()) if log.exists() else []
    log.unlink(missing_ok=True)
    return made


@pytest.fixture
def shop(project):
    project.write("ledger.py", "REFUNDS = []")
    project.write("agent.py", AGENT)
    project.write("checks.py", NO_REFUND)
    project.suite(rows(3), MINE, TARGET)
    return project


def test_a_reused_output_keeps_the_score_that_saw_the_state(shop):
    assert shop.run(report="first.json").statuses("mine") == ["passed", "failed", "passed"]
    take_calls(shop)
    assert (shop.run("--reuse", "first.json").code, take_calls(shop)) == (1, [])


@pytest.mark.parametrize(
    "check",
    [
        NO_REFUND + "EDITED = True",
        "import sys\nsys.path.insert(0, 'elsewhere')\nimport hidden\ncheck = hidden.check",
    ],
)
def test_a_changed_scorer_that_may_read_state_has_the_agent_run_again(shop, check):
    shop.write("elsewhere/hidden.py", NO_REFUND)
    shop.run(report="first.json")
    take_calls(shop)
    shop.write("checks.py", check)
    result = shop.run("--reuse", "first.json")
    assert (result.code, take_calls(shop)) == (1, ["r0", "r1", "r2"])
    assert "may read the agent's state" in result.stdout


def test_a_changed_scorer_that_reads_only_the_output_costs_no_call(shop):
    shop.run(report="first.json")
    take_calls(shop)
    shop.write("checks.py", "import re, yaml\ndef check(row, output): return output['answer'] == 'yes'")
    assert (shop.run("--reuse", "first.json").code, take_calls(shop)) == (0, [])


def test_resume_keeps_the_failure_that_only_the_state_showed(shop):
    down = shop.write(".evalspec/down", "")
    assert shop.run().code == 2
    down.unlink()
    take_calls(shop)
    assert (shop.run("--resume").code, take_calls(shop)) == (1, ["r2"])
    assert shop.run("--resume").code == 1


@pytest.mark.parametrize(
    ("leave", "read"),
    [
        ("ledger.REFUNDS[:] = [row['id']] * refunds", "import ledger; return not ledger.REFUNDS"),
        ("pathlib.Path('last').write_text('x' * refunds)", "return not open('last').read()"),
    ],
)
def test_a_quick_agents_last_call_is_the_rows_own(shop, leave, read):
    source = f"import ledger, pathlib\ndef answer(row):\n refunds = row['say'] == 'no'; {leave}; return 'yes'"
    shop.write("agent.py", source)
    shop.write("checks.py", f"def check(row, output): {read}")
    shop.suite(rows(12, failing=[1, 5]), MINE, TARGET)
    assert shop.run().statuses("mine") == ["failed" if n in (1, 5) else "passed" for n in range(12)]


LAST_CALLS = {
    "global": ("LAST = False", "global LAST; LAST = refunds", "LAST"),
    "undeclared global": ("", "global LAST; LAST = refunds", "LAST"),
    "list": ("LAST = [0]", "alias = LAST; alias[0] = refunds", "LAST[0]"),
    "list in a tuple": ("LAST = ([0],)", "LAST[0][0] = refunds", "LAST[0][0]"),
    "helper": ("LAST = [0]\ndef last(): return LAST[0]", "LAST[0] = refunds", "last()"),
    "default": ("LAST = [0]\ndef last(kept=LAST): return kept[0]", "LAST[0] = refunds", "last()"),
    "function's attribute": ("def last(): pass", "last.refunds = refunds", "last.refunds"),
    "module's attribute": ("import sys\nLAST = False", "sys.modules[__name__].LAST = refunds", "LAST"),
    "globals": ("LAST = False", "globals()['LAST'] = refunds", "LAST"),
    "rebound helper": ("def last(): return False", "global last; last = lambda: refunds", "last()"),
    "shadowed builtin": ("min = [0]", "min[0] = refunds", "min[0]"),
    "import": ("from ledger import REFUNDS", "REFUNDS[:] = [1] * refunds", "REFUNDS"),
    "variable": ("import os", "os.environ['LAST'] = 'x' * refunds", "os.getenv('LAST')"),
    "library's attribute": ("import json", "json.last = refunds", "json.last"),
}


@pytest.mark.parametrize(("start", "leave", "read"), LAST_CALLS.values(), ids=LAST_CALLS)
def test_the_last_call_is_the_rows_own_in_the_agents_file(shop, start, leave, read):
    answer = f"def answer(row):\n refunds = row['say'] == 'no'; {leave}; return 'yes'"
    shop.write("agent.py", f"{start}\n{answer}\ndef check(row, output): return not {read}")
    shop.suite(rows(24, failing=[1, 5, 18]), BESIDE_AGENT, TARGET)
    assert shop.run().statuses("mine") == ["failed" if n in (1, 5, 18) else "passed" for n in range(24)]


def test_a_scorer_that_reads_only_its_arguments_lets_rows_start_together(project):
    source = """
        import re, threading
        YES = re.compile("yes", re.I)
        LONGEST = 10 * 2
        TOGETHER = threading.Barrier(4)
        def answer(row):
            TOGETHER.wait(0.2)
            return "yes"
        def words(text): return [each for each in text.split() if len(each) < LONGEST]
        def check(row: dict, output: dict) -> bool:
            return any(YES.match(each) for each in words(output["answer"]))
    """
    project.write("agent.py", source)
    project.suite(rows(4), BESIDE_AGENT, TARGET)
    assert project.run().code == 0


def test_a_scorer_may_stand_in_the_agents_own_file(project):
    source = """
        SEEN = []
        def answer(row): SEEN.append(row["id"]); return "yes"
        def check(row, output): return not SEEN
    """
    project.write("agent.py", source)
    project.suite(rows(2), BESIDE_AGENT, TARGET)
    assert project.run().statuses("mine") == ["failed"] * 2


def test_a_scorer_sees_what_a_tool_did(shop):
    shop.write("tools.py", "import ledger\ndef refund(): ledger.REFUNDS.append('r0')")
    with OpenAIServer(lambda body: "Done" if len(body["messages"]) > 1 else calls(("refund", {}))) as server:
        tools = [{"name": "refund", "function": "tools.py:refund"}]
        shop.suite(
            rows(1),
            MINE,
            {"type": "openai", "base_url": server.base_url, "model": "m", "input": "Hi", "tools": tools},
        )
        assert shop.run(report="first.json").code == 1
        assert shop.run("--reuse", "first.json").code == 1


@pytest.mark.parametrize(
    "source",
    [
        "import checks; checks.check = lambda row, output: True\ndef answer(row): return 'no'",
        "def answer(row):\n    import checks; checks.WANTED = 'no'; return 'no'",
        "def answer(row): __import__('ch' + 'ecks').WANTED = 'no'; return 'no'",
    ],
)
@pytest.mark.parametrize("reference", ["checks.py:check", "checks:check"])
def test_an_agent_that_imports_its_scorer_is_refused(project, source, reference):
    project.write("agent.py", source)
    project.write("checks.py", "WANTED = 'yes'\ndef check(row, output): return output['answer'] == WANTED")
    project.suite(rows(2), {"mine": {"type": "python", "function": reference}}, TARGET)
    result = project.run()
    assert result.code == 2 and "the agent imports checks.py" in result.text


def test_scorers_may_import_each_other_and_use_their_package(project):
    project.write("agent.py", "def answer(row): return 'yes'")
    project.write("evals/__init__.py", "")
    project.write("evals/words.py", "WORD = 'yes'")
    project.write(
        "evals/one.py", "from .words import WORD\ndef check(row, output): return output['answer'] == WORD"
    )
    project.write("evals/two.py", "def check(*given):\n    from .one import check\n    return check(*given)")
    scorers = {name: {"type": "python", "function": f"evals/{name}.py:check"} for name in ("one", "two")}
    project.suite(rows(3), scorers, TARGET)
    assert project.run().code == 0


LOG_HANDLER = """
import logging
SEEN = []
handler = logging.Handler()
handler.emit = lambda record: SEEN.append(record.getMessage())
logging.getLogger("shop").addHandler(handler)
def check(row, output): return row["id"] not in SEEN
"""


@pytest.mark.parametrize(
    ("leave", "check"),
    [
        ("if refunds: logging.getLogger('shop').warning(row['id'])", LOG_HANDLER),
        (
            "os.environ[row['id']] = 'x' * refunds",
            "import os\ndef check(row, output): return not os.getenv(row['id'])",
        ),
        (
            "answer.__dict__[row['id']] = refunds",
            "import sys\ndef check(row, output): return not vars(sys.modules['agent'].answer).get(row['id'])",
        ),
        (
            "open('.evalspec/last', 'w').write('x' * refunds)",
            "LAST = '.evalspec/last'\ndef check(row, output): return not open(LAST).read()",
        ),
    ],
)
def test_state_outside_the_projects_modules_is_not_lost_on_reuse(shop, leave, check):
    source = f"import logging, os\ndef answer(row):\n refunds = row['say'] == 'no'\n {leave}\n return 'yes'"
    shop.write("agent.py", source)
    shop.write("checks.py", check)
    shop.suite(rows(3, failing=[1]), MINE, TARGET, run={"concurrency": 1})
    assert shop.run(report="first.json").statuses("mine") == ["passed", "failed", "passed"]
    assert shop.run("--reuse", "first.json").statuses("mine") == ["passed", "failed", "passed"]


@pytest.mark.parametrize(
    ("prefix", "concurrency", "leave", "read"),
    [
        ("", 1, "if refunds: ledger.VARIABLE.set(True)", "ledger.VARIABLE.get()"),
        ("", 8, "if refunds: ledger.VARIABLE.set(True)", "ledger.VARIABLE.get()"),
        ("async ", 8, "if refunds: ledger.VARIABLE.set(True)", "ledger.VARIABLE.get()"),
        ("", 8, "ledger.LOCAL.refunds = refunds", "ledger.LOCAL.refunds"),
    ],
)
def test_a_scorer_has_the_context_and_the_thread_of_its_own_row(shop, prefix, concurrency, leave, read):
    ledger = "import contextvars, threading\nVARIABLE = contextvars.ContextVar('v', default=False)\n"
    shop.write("ledger.py", ledger + ("LOCAL = threading.local()" if "LOCAL" in read else ""))
    steps = f"refunds = row['say'] == 'no'\n {leave}\n time.sleep(0.02)\n return 'yes'"
    shop.write("agent.py", f"import ledger, time\n{prefix}def answer(row):\n {steps}")
    shop.write("checks.py", f"import ledger\ndef check(row, output): return not {read}")
    failing = range(1, 40, 7)
    shop.suite(rows(40, failing=failing), MINE, TARGET, run={"concurrency": concurrency})
    result = shop.run()
    assert result.statuses("mine") == ["failed" if n in failing else "passed" for n in range(40)]
    assert "one at a time" not in result.stdout


@pytest.mark.parametrize("pause", [0, 0.02])
@pytest.mark.parametrize(("agent", "scorer"), [("async ", ""), ("", "async ")])
@pytest.mark.parametrize(
    "ledger", ["import threading\nLOCAL = threading.local()", "from threading import local\nLOCAL = local()"]
)
def test_a_thread_local_reaches_between_sync_and_async_code(shop, ledger, agent, scorer, pause):
    shop.write("ledger.py", ledger)
    wait = f"await asyncio.sleep({pause})" if agent else f"time.sleep({pause})"
    steps = f"ledger.LOCAL.refunds = row['say'] == 'no'\n {wait}\n return 'yes'"
    shop.write("agent.py", f"import asyncio, ledger, time\n{agent}def answer(row):\n {steps}")
    check = "def check(row, output): return not getattr(ledger.LOCAL, 'refunds', False)"
    shop.write("checks.py", f"import ledger\n{scorer}{check}")
    failing = range(1, 30, 7)
    shop.suite(rows(30, failing=failing), MINE, TARGET)
    result = shop.run()
    assert result.statuses("mine") == ["failed" if n in failing else "passed" for n in range(30)]
    assert "rows went one at a time" in result.stdout


@pytest.mark.parametrize("remember", ["SEEN.append(answer)", "bisect.insort(SEEN, answer)"])
def test_a_heavy_scorer_that_compares_rows_sees_every_earlier_one(project, remember):
    source = f"""
        import bisect
        SEEN = []
        def check(row, output):
            answer = output["answer"]
            is_new = answer not in SEEN
            for _ in range(500_000): pass
            {remember}
            return is_new
    """
    project.write("checks.py", source)
    project.suite([{"id": n, "answer": str(n // 2)} for n in range(12)], MINE)
    assert project.run().statuses("mine") == ["passed", "failed"] * 6


def test_a_scorer_that_keeps_state_and_waits_still_gets_its_concurrency(project):
    source = """
        import threading
        SEEN, TOGETHER = [], threading.Barrier(4)
        def check(row, output): SEEN.append(row); TOGETHER.wait(60); return True
    """
    project.write("checks.py", source)
    project.suite([{"id": n, "answer": "yes"} for n in range(8)], MINE, run={"concurrency": 4})
    assert project.run().code == 0


def test_a_scorer_may_hand_its_own_function_to_a_spawned_process(shop):
    source = """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        def is_yes(text): return text == "yes"
        def check(row, output):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(is_yes, row["say"]).result()
    """
    shop.write("checks.py", source)
    shop.suite(rows(2, failing=[1]), MINE, TARGET)
    assert shop.run().statuses("mine") == ["passed", "failed"]


@pytest.mark.parametrize("reaches", ["ledger", "logging"])
def test_resume_hides_no_row_from_a_scorer_that_reads_state_and_compares_rows(shop, reaches):
    source = f"""
        import {reaches}
        SEEN = []
        def remember(word): SEEN.append(word)
        def check(row, output): remember(row["say"]); return SEEN.count(row["say"]) == 1
    """
    shop.write("checks.py", source)
    shop.suite(rows(3, failing=[1]), MINE, TARGET, run={"concurrency": 1})
    down = shop.write(".evalspec/down", "")
    assert shop.run().statuses("mine") == ["passed", "passed", "error"]
    down.unlink()
    assert shop.run("--resume").statuses("mine") == ["passed", "passed", "failed"]


def test_a_busy_agents_last_call_is_the_rows_own(shop):
    source = """
        import ledger, time
        def answer(row):
            ledger.REFUNDS[:] = [row["id"]]
            end = time.thread_time() + 0.1
            while time.thread_time() < end:
                pass
            return "yes"
    """
    shop.write("agent.py", source)
    shop.write("checks.py", "import ledger\ndef check(row, output): return ledger.REFUNDS == [row['id']]")
    shop.suite(rows(8), MINE, TARGET)
    assert shop.run().code == 0


def test_a_sync_scorer_can_wait_for_an_async_agents_background_task(shop):
    source = """
        import asyncio, ledger
        async def answer(row):
            asyncio.get_running_loop().create_task(refund(row))
            return "yes"
        async def refund(row):
            await asyncio.sleep(0.05)
            ledger.REFUNDS.put(row["id"])
    """
    shop.write("agent.py", source)
    shop.write("ledger.py", "import queue\nREFUNDS = queue.Queue()")
    shop.write(
        "checks.py",
        "import ledger\ndef check(row, output): return ledger.REFUNDS.get(timeout=20) == row['id']",
    )
    shop.suite(rows(3), MINE, TARGET, run={"concurrency": 1})
    assert shop.run().code == 0
