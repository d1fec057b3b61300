"""Where users' code runs: its interpreter, its threads, its process and the end of that."""

import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import venv

import psutil
import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES, rows, wait_until
from support.project import CACHES, EVALSPEC, REPOSITORY
from support.server import Server

TARGET = {"type": "python", "function": "agent.py:answer"}
RECORDED = {"type": "recorded", "answer": "row.say"}
MINE = {"mine": {"type": "python", "function": "checks.py:check"}}


def agent(project, source, count=3, **settings):
    project.write("agent.py", source)
    return project.suite(rows(count), {"yes": SAYS_YES}, TARGET, run=settings)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_agent_runs_in_its_own_environment_and_a_near_one_is_suggested(project):
    venv.create(project.folder / ".venv", symlinks=True)
    (packages,) = project.folder.glob(".venv/lib/*/site-packages")
    (packages / "only_there.py").write_text("WORD = 'yes'")
    source = """
        import importlib.util, only_there
        assert not importlib.util.find_spec("evalspec")
        def answer(row): return only_there.WORD
    """
    agent(project, source)
    refused = project.run()
    assert refused.code == 2 and "run with `--python .venv/bin/python`" in refused.stderr
    assert [project.run("--python", each).code for each in (".venv/bin/python", ".venv")] == [0, 0]
    assert "is no program" in project.run("--python", "nowhere/python").stderr


def test_the_worker_runs_on_python_3_10(project):
    python = os.environ.get("OLDEST_PYTHON") or shutil.which("python3.10")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        assert not os.environ.get("CI"), "set OLDEST_PYTHON"
        pytest.skip("no Python 3.10")
    shutil.copytree(REPOSITORY / "specs/refund", project.folder, ignore=CACHES, dirs_exist_ok=True)
    codes = [project.run("--python", python, "--set", f"version={each}").code for each in ("2.0.0", "1.0.0")]
    assert codes == [0, 1]
    agent(
        project,
        "import asyncio\nasync def answer(row): await asyncio.sleep(row['id'] == 'r1' and 99); return 'yes'",
        timeout=1,
    )
    assert project.run("--python", python).statuses("yes") == ["passed", "error", "passed"]


@pytest.mark.parametrize(
    "misdeed", ["os.execv('/bin/true', ['true'])", "ctypes.CDLL(None).exit(0)", "os._exit(0)", "sys.exit(0)"]
)
def test_an_import_that_ends_the_process_is_exit_2(project, misdeed):
    agent(project, f"import ctypes, os, sys\n{misdeed}\ndef answer(row): return 'yes'")
    result = project.run()
    assert result.code == 2 and result.stderr.startswith("error: ")


CRASHES_AMONG_OTHERS = """
    import os, threading, time
    together = threading.Barrier(4)
    def answer(row):
        if not os.path.exists("crashed"):
            together.wait(30)
            if row["id"] == "r1":
                open("crashed", "w").close()
                os._exit(0)
            time.sleep(30)
        if row["id"] == "r1" and {again}:
            os._exit(0)
        return "yes"
"""


def test_a_crash_is_not_the_error_of_the_rows_beside_it(project):
    agent(project, CRASHES_AMONG_OTHERS.format(again=True), count=6, concurrency=4)
    assert project.run().statuses("yes") == ["passed", "error", *["passed"] * 4]


def test_a_crash_that_does_not_come_again_is_still_an_error(project):
    agent(project, CRASHES_AMONG_OTHERS.format(again=False), count=6, concurrency=4)
    result = project.run()
    assert (result.code, result.statuses("yes").count("error")) == (2, 1)
    assert "none did so again alone" in result.stdout


def test_without_retries_no_row_is_called_again_after_a_crash(project):
    agent(project, CRASHES_AMONG_OTHERS.format(again=True), count=6, concurrency=4, retries=0)
    assert project.run().statuses("yes") == ["error"] * 4 + ["passed"] * 2


def test_a_hang_does_not_cost_the_calls_beside_it(project):
    source = """
        import os, time
        def answer(row):
            with open("calls.log", "a") as log:
                log.write(row["id"] + " ")
            time.sleep(1000 if row["id"] == "r0" else 0.6)
            return "yes"
    """
    agent(project, source, count=6, concurrency=2, timeout=2)
    assert project.run().statuses("yes") == ["error"] + ["passed"] * 5
    assert len((project.folder / "calls.log").read_text().split()) == 6


def test_a_forked_child_does_not_hide_the_workers_death(project):
    agent(
        project, "import os, time\ndef answer(row): os._exit(3) if os.fork() else time.sleep(1000)", count=1
    )
    assert "ended its worker process (exit code 3)" in project.run().stdout


@pytest.mark.parametrize("hang", ["time.sleep(1000)", "ctypes.PyDLL(None).sleep(1000)"])
def test_no_worker_or_child_of_one_outlives_a_killed_run(project, hang):
    source = f"""
        import ctypes, os, subprocess, time
        def answer(row):
            child = subprocess.Popen(["sleep", "1000"])
            with open("pids.tmp", "w") as file:
                file.write(f"{{os.getpid()}} {{child.pid}}")
            os.rename("pids.tmp", "pids")
            {hang}
    """
    agent(project, source, count=1)
    with project.start("run", "suite.yaml") as process:
        wait_until((project.folder / "pids").exists)
        process.send_signal(signal.SIGKILL)
    pids = map(int, (project.folder / "pids").read_text().split())
    for pid in pids:
        wait_until(lambda pid=pid: is_gone(pid))


@pytest.mark.parametrize("prefix", ["", "async "])
def test_at_concurrency_1_a_function_runs_as_in_a_script(project, prefix):
    source = f"""
        import functools, signal, sqlite3, time
        at_import = sqlite3.connect(":memory:")
        cached = functools.cache(lambda: sqlite3.connect(":memory:"))
        {prefix}def answer(row):
            signal.signal(signal.SIGUSR1, print)
            time.sleep(0.4 if row["id"] == "r1" else 0)
            cached().execute("select 1")
            return at_import.execute("select 'yes'").fetchone()[0]
    """
    agent(project, source, concurrency=1)
    assert project.run().code == 0


@pytest.mark.parametrize("prefix", ["", "async "])
@pytest.mark.parametrize("concurrency", [1, 3])
def test_a_row_sees_the_context_variables_of_the_import_and_of_no_other_row(project, prefix, concurrency):
    source = f"""
        import contextvars
        word = contextvars.ContextVar("word")
        word.set("yes")
        {prefix}def answer(row):
            seen = word.get()
            word.set("another row's")
            return seen
    """
    agent(project, source, count=20, concurrency=concurrency)
    assert project.run().code == 0


def test_the_agents_garbage_is_collected_as_in_a_script(project):
    source = """
        import weakref
        class Response: pass
        alive = weakref.WeakSet()
        def answer(row):
            response = Response()
            response.cycle, response.parts = response, [[] for _ in range(50)]
            alive.add(response)
            return "yes" if len(alive) < 300 else "piling up"
    """
    agent(project, source, count=1000, concurrency=1)
    assert project.run().code == 0


def test_a_breakpoint_gets_the_terminal_and_outlasts_the_timeout(project):
    agent(project, "def answer(row):\n    breakpoint()\n    return 'yes'", count=1, concurrency=1, timeout=1)
    pid, screen = pty.fork()
    if not pid:
        os.execv(EVALSPEC, [EVALSPEC, "run", "suite.yaml"])

    def read_until(text):
        shown = b""
        while text not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)

    read_until(b"(Pdb) ")
    assert not select.select([screen], [], [], 1.5)[0]
    os.write(screen, b"row['id'].upper()\n")
    read_until(b"'R0'")
    os.write(screen, b"continue\n")
    read_until(b"(exit 0)")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(screen)


def test_a_heavy_scorer_does_not_lengthen_an_http_targets_latency(project):
    project.write(
        "checks.py", "import ctypes\ndef check(row, output): return not ctypes.PyDLL(None).sleep(2)"
    )
    with Server(lambda request: {"text": "yes"}) as server:
        target = {"type": "http", "url": server.url, "answer": "response.text"}
        project.suite(rows(3), MINE, target, run={"concurrency": 1})
        result = project.run()
    assert result.code == 0 and all(row["output"]["latency"] < 2 for row in result.report["rows"])


HEAVY = """
    import os, time
    {}
    def check(row, output):
        {}
        end = time.thread_time() + {}
        while time.thread_time() < end:
            pass
        return {{"value": True, "reason": str(os.getpid())}}
"""


def test_waiting_for_a_turn_at_the_interpreter_is_not_a_scorers_time(project):
    project.write("agent.py", "def answer(row): return 'yes'")
    project.write("checks.py", HEAVY.format("", "", 0.15))
    project.suite(rows(20), MINE, TARGET, run={"timeout": 2, "concurrency": 20})
    assert project.run().code == 0


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(
    ("at_import", "in_call", "spreads"),
    [
        ("", "", True),
        ("seen = set()", "seen.add(row['id'])", False),
        ("os.close(os.open('lock', os.O_CREAT | os.O_EXCL))", "", False),
    ],
)
def test_heavy_scorers_spread_over_the_cores_if_they_can(project, at_import, in_call, spreads):
    project.write("checks.py", HEAVY.format(at_import, in_call, 0.15))
    project.suite(rows(6), MINE, RECORDED)
    result = project.run()
    assert (result.code, len({score["reason"] for score in result.scores("mine")}) > 1) == (0, spreads)


def test_results_of_many_types_become_json(project):
    source = """
        import dataclasses, datetime, decimal, enum, uuid
        class Colour(enum.Enum): RED = "red"
        @dataclasses.dataclass
        class Order: total: decimal.Decimal
        def answer(row):
            day = datetime.date(2024, 2, 29)
            data = [Order(decimal.Decimal("1.5")), Colour.RED, day, {7: (1,)}, float("nan"), uuid.UUID(int=0)]
            return {"answer": "yes", "data": data}
    """
    agent(project, source, count=1)
    data = project.run().report["rows"][0]["output"]["data"]
    assert data == [
        {"total": 1.5},
        "red",
        "2024-02-29",
        {"7": [1]},
        None,
        "00000000-0000-0000-0000-000000000000",
    ]


def test_the_api_uses_a_module_that_the_program_has_patched(project, monkeypatch):
    plan = compile_suite(agent(project, "WORD = 'no'\ndef answer(row): return WORD"))
    assert run(plan).verdict == "failed"
    monkeypatch.syspath_prepend(project.folder)
    try:
        __import__("agent").WORD = "yes"
        assert (run(plan).verdict, run(plan, python=sys.executable).verdict) == ("passed", "failed")
    finally:
        del sys.modules["agent"]


@pytest.mark.parametrize("module", ["yaml", "getpass"])
def test_the_api_uses_a_library_that_the_program_has_patched(project, monkeypatch, module):
    monkeypatch.setattr(__import__(module), "word", lambda: "yes", raising=False)
    source = (
        f"import {module}\ndef answer(row):\n    while row['id'] == 'r1': pass\n    return {module}.word()"
    )
    report = run(compile_suite(agent(project, source, timeout=1)))
    assert [row.scores["yes"].status for row in report.rows] == ["passed", "error", "passed"]
    assert "agent" not in sys.modules


def test_under_the_api_a_crash_is_a_rows_error_and_dotenv_stays_out_of_the_program(project):
    project.write(".env", "OUR_WORD=yes")
    source = "import os\ndef answer(row): return os._exit(0) if row['id'] == 'r1' else os.environ['OUR_WORD']"
    report = run(compile_suite(agent(project, source)))
    assert [row.scores["yes"].status for row in report.rows] == ["passed", "error", "passed"]
    assert "OUR_WORD" not in os.environ


def test_python_m_evalspec_is_the_command(project):
    project.suite(rows(2, failing=[1]), {"yes": SAYS_YES}, RECORDED)
    commands = (["--version"], ["run", "suite.yaml"], ["run", "absent.yaml"])
    ended = [
        subprocess.run([sys.executable, "-m", "evalspec", *each], capture_output=True) for each in commands
    ]
    assert [each.returncode for each in ended] == [0, 1, 2]


def test_an_edit_that_keeps_a_files_size_and_time_is_run(project):
    agent(project, "def answer(row): return 'yes'")
    file, caching = project.folder / "agent.py", {"PYTHONDONTWRITEBYTECODE": ""}
    before = file.stat()
    assert project.run(env=caching).code == 0 and (project.folder / "__pycache__").exists()
    file.write_text("def answer(row): return 'not'")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.run(env=caching).code == 1


def test_the_api_keeps_a_patch_beneath_what_the_agent_imports(project, monkeypatch):
    def refuse(self):
        raise ValueError("patched")

    source = "from urllib.request import urlopen\ndef answer(row): return urlopen({!r}).read().decode()"
    with Server(lambda request: "yes") as server:
        plan = compile_suite(agent(project, source.format(server.url)))
        monkeypatch.setattr("http.client.HTTPConnection.connect", refuse)
        assert all("ValueError: patched" in row.error for row in run(plan).rows)
