import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from support.counting import SAYS_YES, rows, wait_until
from support.project import EVALSPEC

KEY = "sk-Zq9wXv7Lm2Pd81Rt"
ENV = {"OPENAI_API_KEY": KEY}
MASK = "[env.OPENAI_API_KEY]"
PRELUDE = """
import atexit, io, logging, multiprocessing, os, signal, sys, threading, time, traceback
key = os.environ.get("OPENAI_API_KEY")
def answer(row): return "yes"
"""


def agent(project, source, count=1, **settings):
    project.write("agent.py", PRELUDE + source)
    project.suite(
        rows(count), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"}, run=settings
    )


def test_what_user_code_prints_is_masked_and_none_of_it_is_lost(project):
    source = """
print("import", key)
logging.warning("log %s", key)
atexit.register(print, "exit", key, "sk", end="")
def answer(row):
    try: raise ValueError(key)
    except ValueError: traceback.print_exc()
    for letter in f"stream {key}\\n": print(letter, end="", flush=True)
    print("halves", key[:6], end=""); time.sleep(0.1); print(key[6:], file=sys.stderr)
    os.write(1, f"descriptor {key}\\n".encode())
    os.system("echo child $OPENAI_API_KEY; echo childs stderr $OPENAI_API_KEY >&2")
    print("part", key[:12], file=sys.__stderr__)
    sys.stdout.buffer.write(f"bytes {key}\\n".encode())
    print("é", key)
    sys.stdout.reconfigure(line_buffering=True)
    print("unfinished", key, end="")
    return "yes"
"""
    agent(project, source)
    result = project.run(env=ENV)
    assert result.code == 0 and "Zq9" not in result.text
    places = ["import", "log", "ValueError:", "stream", "halves", "part", "bytes", "é", "unfinished"]
    places += ["descriptor", "child", "childs stderr"]
    for text in [*(f"{place} {MASK}" for place in places), f"exit {MASK} sk"]:
        assert text in result.stderr


def test_the_progress_bar_does_not_wrap_a_secret_out_of_its_mask(project):
    source = "def answer(row):\n    time.sleep(0.3); print('x' * 75 + key); return 'yes'"
    agent(project, source, count=4, concurrency=1)
    ours, theirs = pty.openpty()
    env = os.environ | ENV | {"TERM": "xterm", "COLUMNS": "80"}
    with subprocess.Popen([EVALSPEC, "run", "suite.yaml"], cwd=project.folder, env=env, stderr=theirs) as run:
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while more := screen.read(4096):
                shown += more
    assert (run.returncode, shown.count(MASK.encode())) == (0, 4) and b" rows " in shown


@pytest.mark.parametrize("code", [0, 1])
def test_a_commands_stderr_shows_no_secret(project, code):
    program = (
        f"import os, sys; print('yes'); print(os.environ['OPENAI_API_KEY'], file=sys.stderr); exit({code})"
    )
    project.suite(rows(1), {"yes": SAYS_YES}, {"type": "command", "argv": [sys.executable, "-c", program]})
    result = project.run(env=ENV)
    assert "Zq9" not in result.text + str(result.report) and (MASK in result.text) == bool(code)


@pytest.mark.parametrize("column", ["id", "tenant"])
@pytest.mark.parametrize("paid", [False, True])
def test_a_key_in_an_id_or_group_name_is_refused_before_any_call(counting, project, column, paid):
    data = [*rows(50, tenant="a"), {"id": "last", "say": "yes", "tenant": "a", column: f"x-{KEY}"}]
    groups = {"tenant": {"by": "row.tenant"}}
    if paid:
        counting.suite(data, groups=groups)
    else:
        project.suite(data, {"yes": SAYS_YES}, {"type": "recorded", "answer": "row.say"}, groups=groups)
    result = project.run("--label", KEY, env=ENV)
    assert (result.code, counting.calls) == (2, []) and f"holds the secret {MASK}" in result.text
    assert "Zq9" not in result.text + str(result.report)


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("TENANT", "5f2b8c9d0e1a4b7c8d9e0f1a", 0),
        ("AGENT_KEY", "support-agent-v2", 0),
        ("API_KEY", "ollama", 0),
        ("STRIPE_KEY", KEY, 2),
    ],
)
def test_a_variable_that_names_something_may_be_a_groups_name(project, name, value, code):
    project.write("agent.py", "def answer(tenant): return 'yes'")
    target = {"type": "python", "function": "agent.py:answer", "args": {"tenant": f"{{{{ env.{name} }}}}"}}
    project.suite(rows(2, tenant=value), {"yes": SAYS_YES}, target, groups={"tenant": {"by": "row.tenant"}})
    result = project.run(env={name: value})
    assert result.code == code
    assert code or result.report["rows"][0]["groups"] == [f"tenant={value}"]


STUBBORN = """
while True:
    try: open("began", "w").close(); time.sleep(1000)
    except BaseException: pass
"""


@pytest.mark.parametrize("hang", [STUBBORN, "while True: pass"])
def test_a_module_that_hangs_on_import_is_exit_2(project, hang):
    agent(project, hang, import_timeout=1)
    result = project.run()
    assert result.code == 2 and "still being imported after 1 s (at agent.py:" in result.stderr


def test_a_slow_import_has_the_main_thread_and_more_time_than_a_call(project):
    agent(project, "signal.signal(signal.SIGUSR1, print)\ntime.sleep(1)", timeout=0.5)
    assert project.run().code == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_during_an_import_is_exit_2(project, number):
    agent(project, STUBBORN)
    with project.start("run", "suite.yaml") as run:
        try:
            wait_until((project.folder / "began").exists)
            run.send_signal(number)
            stderr = run.communicate(timeout=30)[1]
            assert stderr.startswith("error: interrupted") and (stderr.count("\n"), run.returncode) == (1, 2)
        finally:
            run.kill()


def test_user_code_can_end_its_own_worker_processes(project):
    source = """
def stop_a_worker():
    ready = multiprocessing.Event()
    worker = multiprocessing.Process(target=lambda: (ready.set(), time.sleep(20)))
    worker.start(); ready.wait(); worker.terminate(); worker.join()
    return worker.exitcode == -signal.SIGTERM
multiprocessing.set_start_method("fork")
on_import = stop_a_worker()
def answer(row): return "yes" if on_import and stop_a_worker() else "no"
"""
    agent(project, source)
    assert project.run().code == 0


def test_stdout_and_stderr_can_each_be_rewrapped(project):
    source = """
sys.stdout = io.TextIOWrapper(sys.stdout.detach(), "utf-8")
sys.stderr = io.TextIOWrapper(sys.stderr.detach(), "utf-8")
print("out", key); print("err", key, file=sys.stderr)
"""
    agent(project, source)
    result = project.run(env=ENV)
    assert result.code == 0 and f"out {MASK}" in result.stderr and f"err {MASK}" in result.stderr


def test_silencing_the_descriptor_of_stdout_leaves_stderr_alone(project):
    source = """
os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
os.write(1, b"noise"); print("warning", file=sys.stderr)
"""
    agent(project, source)
    stderr = project.run().stderr
    assert "warning" in stderr and "noise" not in stderr


def test_a_forked_child_loses_no_end_that_looks_like_the_start_of_a_secret(project):
    source = """
child = multiprocessing.get_context("fork").Process(target=lambda: print("it works", end=""))
child.start(); child.join()
"""
    agent(project, source)
    assert "it works" in project.run(env=ENV).stderr
