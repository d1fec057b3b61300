import asyncio
import json
import os
import signal
import sys

import psutil
import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from evalspec.services.processes import run_program
from support.counting import wait_until

NO_SECRET = {"discreet": {"type": "expr", "assert": '"secret" in output.answer', "negate": True}}
ECHO = "import sys; print(sys.stdin.read())"
FAMILY = """
import os, pathlib, subprocess, sys, time
sleep = [sys.executable, "-Sc", "import time; time.sleep(300)"]
children = [subprocess.Popen(sleep, start_new_session=alone) for alone in (False, True)]
pathlib.Path("pids.tmp").write_text(" ".join(map(str, [os.getpid(), *(each.pid for each in children)])))
os.rename("pids.tmp", "pids")
time.sleep(300)
"""


def write_suite(project, code, row=None, arguments=(), timeout=60, **options):
    project.write("agent.py", code)
    target = {"type": "command", "argv": [sys.executable, "-S", "agent.py", *arguments]} | options
    return project.suite([row or {"q": "hi"}], NO_SECRET, target, run={"timeout": timeout})


def report_of(project, *args, **options):
    return run(compile_suite(write_suite(project, *args, **options)))


def output(report):
    assert not report.errors
    return next(iter(report.rows)).output


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_row_is_the_default_input(project):
    row = {"q": 'a\n"中"', "n": [1]}
    assert json.loads(output(report_of(project, ECHO, row)).answer) == row


def test_a_large_input_need_not_be_read(project):
    assert output(report_of(project, "print('ok')", {"q": "a" * 2**20})).answer == "ok"


def test_arguments_reach_no_shell(project):
    row = {"q": "$(touch made); * 'a b'", "n": 3}
    report = report_of(project, "import sys; print(sys.argv[1:])", row, ["{{ row.q }}", "{{ row.n }}"])
    assert output(report).answer == str([row["q"], "3"])
    assert not (project.folder / "made").exists()


def test_the_program_is_found_and_run_in_the_suite_folder(project, monkeypatch, tmp_path_factory):
    project.write("agent", "#!/bin/sh\ncat note.txt").chmod(0o755)
    project.write("note.txt", "here")
    suite = write_suite(project, "", argv=["./agent"])
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert output(run(compile_suite(suite))).answer == "here"


def test_json_gives_output_fields(project):
    fields = {"answer": "ok", "tool_calls": [{"name": "f", "arguments": {}}], "sources": [1]}
    got = output(report_of(project, ECHO, {"q": fields}, input="{{ row.q }}", format="json"))
    assert (got.answer, got.tool_calls[0].name, got.data) == ("ok", "f", {"sources": [1]})


def test_a_conversation_adds_its_messages_to_the_row(project):
    code = "import json; row = json.loads(input()); print(row['q'], len(row['messages']))"
    assert output(report_of(project, code, turns=["one", "two"])).answer == "hi 3"


def test_text_is_intact_in_any_locale(project):
    code = "import sys; print('ﬂ中🙂', sys.stdin.read(), sys.argv[1])"
    write_suite(project, code, {"q": "é中"}, ["{{ row.q }}"], input="{{ row.q }}")
    result = project.run(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert result.report["rows"][0]["output"]["answer"] == "ﬂ中🙂 é中 é中"


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        ("raise SystemExit(3)", {}, "exited with 3."),
        ("print('fine'); raise SystemExit('noise ' * 99999 + 'the cause')", {}, "noise the cause"),
        ("import os; os.kill(os.getpid(), 9)", {}, "died of signal 9"),
        ("import os; os.write(1, b'\\xff')", {}, "not UTF-8"),
        ("while True: print('a' * 2**20)", {}, "more than 32 MB"),
        ("print('starting'); print('{}')", {"format": "json"}, "It printed: starting"),
        ("", {"argv": ["./absent"]}, "`./absent` cannot be run"),
        ("", {"row": {"q": "a\0"}, "arguments": ["{{ row.q }}"]}, "NUL"),
    ],
)
def test_a_dead_program_passes_no_negative_check(project, code, options, message):
    report = report_of(project, code, **options)
    assert report.verdict == "error"
    assert message in report.errors[0].message
    assert len(report.errors[0].message) < 1200


def test_nor_does_a_silent_one(project):
    assert report_of(project, "").verdict == "failed"


def test_a_timeout_kills_the_whole_tree(project):
    report = report_of(project, FAMILY, timeout=2)
    assert "did not finish within 2 s" in report.errors[0].message
    wait_until(lambda: all(map(is_gone, (project.folder / "pids").read_text().split())))


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_kills_the_whole_tree(project, interrupt):
    write_suite(project, FAMILY)
    with project.start("run", "suite.yaml") as process:
        wait_until((project.folder / "pids").exists)
        process.send_signal(interrupt)
        process.communicate(timeout=30)
    assert process.returncode == 2
    wait_until(lambda: all(map(is_gone, (project.folder / "pids").read_text().split())))


def test_so_does_one_that_comes_while_the_program_starts(project):
    async def cancel_early():
        earlier = psutil.Process().children()
        argv = [sys.executable, "-Sc", FAMILY]
        call = asyncio.create_task(run_program(argv, b"", folder=project.folder, env=os.environ, timeout=60))
        while set(psutil.Process().children()) <= set(earlier):
            await asyncio.sleep(0)
        # Blocks the loop, as a busy machine would, until the program has children.
        wait_until((project.folder / "pids").exists)
        call.cancel()
        await asyncio.wait([call], timeout=30)
        assert call.cancelled()

    asyncio.run(cancel_early())
    wait_until(lambda: all(map(is_gone, (project.folder / "pids").read_text().split())))
