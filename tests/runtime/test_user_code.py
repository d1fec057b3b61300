import pytest

from support.counting import SAYS_YES, rows


def run_agent(project, source, count=3, **settings):
    project.write("agent.py", source)
    target = {"type": "python", "function": "agent.py:answer"}
    project.suite(rows(count), {"yes": SAYS_YES}, target, run=settings)
    return project.run()


@pytest.mark.parametrize("prefix", ["", "async "])
@pytest.mark.parametrize(
    ("misdeed", "message"),
    [
        ("while True: pass", "timed out"),
        ("time.sleep(1000)", "timed out"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(0)", "ended its worker process (exit code 0)"),
        ("import ctypes; ctypes.CDLL(None).exit(0)", "ended its worker process (exit code 0)"),
        ("import ctypes; ctypes.string_at(0)", "ended its worker process (signal 11"),
        ("os.execv('/bin/sleep', ['sleep', '1000'])", "ended its worker process"),
        ("import ctypes; ctypes.PyDLL(None).sleep(1000)", "timed out"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("return None", "returned None"),
        ("return object()", "JSON cannot hold"),
        ("raise ValueError('\\udc80')", "ValueError"),
    ],
)
def test_a_misdeed_is_that_rows_error_alone(project, prefix, misdeed, message):
    source = f"""
        import os, sys, time
        {prefix}def answer(row):
            if row["id"] == "r1":
                {misdeed}
            return "yes"
    """
    result = run_agent(project, source, timeout=1)
    assert (result.code, result.statuses("yes")) == (2, ["passed", "error", "passed"])
    assert message in result.report["errors"][0]["message"]


def test_an_async_call_that_waits_too_long_is_cancelled(project):
    source = """
        import asyncio, os
        async def answer(row):
            try:
                while not os.path.exists("cancelled"):
                    await asyncio.sleep(1000 if row["id"] == "r0" else 0.01)
            except asyncio.CancelledError:
                open("cancelled", "w").close()
                raise
            return "yes"
    """
    assert run_agent(project, source, timeout=1, concurrency=1).statuses("yes") == [
        "error",
        "passed",
        "passed",
    ]
    assert (project.folder / "cancelled").exists()


def test_leftover_threads_and_prints_do_not_disturb_the_end(project):
    source = """
        import atexit, os, threading, time
        print("noise on import")
        atexit.register(lambda: open("flushed", "w").close())
        def answer(row):
            threading.Thread(target=time.sleep, args=(1000,), daemon=False).start()
            print("noise")
            os.system("echo noise from a child")
            return "yes"
    """
    result = run_agent(project, source)
    assert result.code == 0
    assert "noise" not in result.stdout and "noise from a child" in result.stderr
    assert (project.folder / "flushed").exists()


def test_sync_targets_reach_the_concurrency(project):
    source = """
        import threading
        together = threading.Barrier(100)
        def answer(row):
            together.wait(timeout=30)
            return "yes"
    """
    assert run_agent(project, source, count=200, concurrency=100).code == 0


def test_a_module_that_cannot_be_imported_stops_the_run_once(project):
    result = run_agent(project, "import not_installed_anywhere\ndef answer(row): ...")
    assert result.code == 2
    assert result.stderr.count("not_installed_anywhere") == 1 and "python_path" in result.stderr


def test_changing_directory_does_not_move_the_report(project):
    (project.folder / "elsewhere").mkdir()
    source = "import os\nos.chdir('elsewhere')\ndef answer(row): return 'yes'"
    assert run_agent(project, source).report["verdict"] == "passed"


def test_packages_and_names_that_we_use_ourselves(project):
    project.write("src/schemas.py", "WORD = 'yes'")
    project.write("src/bot/__init__.py", "")
    project.write("src/bot/words.py", "from schemas import WORD")
    project.write("src/bot/main.py", "from .words import WORD\ndef answer(row): return WORD")
    for function in ("bot.main:answer", "src/bot/main.py:answer"):
        target = {"type": "python", "function": function}
        project.suite(rows(1), {"yes": SAYS_YES}, target, python_path=["src"])
        assert project.run().code == 0


def run_scorer(project, source, count, **settings):
    project.write("checks.py", source)
    scorers = {"mine": {"type": "python", "function": "checks.py:check"}, "yes": SAYS_YES}
    project.suite(rows(count), scorers, {"type": "recorded", "answer": "row.say"}, run=settings)
    return project.run()


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("misdeed", ["while True: pass", "time.sleep(1000)", "sys.exit(0)", "os._exit(0)"])
def test_a_scorers_misdeed_is_that_scores_error_alone(project, misdeed, concurrency):
    source = f"""
        import os, sys, time
        def check(row, output):
            if row["id"] == "r1":
                {misdeed}
            return True
    """
    result = run_scorer(project, source, 500, timeout=1, concurrency=concurrency)
    assert (result.code, set(result.statuses("yes"))) == (2, {"passed"})
    assert result.statuses("mine") == ["passed", "error", *["passed"] * 498]


def test_scorers_that_wait_reach_the_concurrency_and_no_more(project):
    source = """
        import threading
        together, places = threading.Barrier(20), threading.Semaphore(20)
        def check(row, output):
            within = places.acquire(blocking=False)
            if int(row["id"][1:]) < 20:
                together.wait(timeout=30)
            places.release()
            return within
    """
    assert run_scorer(project, source, 100, concurrency=20).code == 0


@pytest.mark.parametrize("definition", ["check = waits", "def check(*given): return waits(*given)"])
def test_async_scorers(project, definition):
    source = (
        f"import asyncio\nasync def waits(row, output): return await asyncio.sleep(0, True)\n{definition}"
    )
    assert run_scorer(project, source, 3).code == 0


def test_an_interrupt_ends_a_scorer_that_hangs(project):
    source = """
        import os, signal, time
        def check(row, output):
            if row["id"] == "r3":
                time.sleep(0.5)
                os.kill(os.getppid(), signal.SIGINT)
                time.sleep(1000)
            return True
    """
    # No later rows: on a slow start they would wait for the scorer too, and be reported as unfinished.
    result = run_scorer(project, source, 4, concurrency=1)
    assert (result.code, result.statuses("mine")) == (2, ["passed"] * 3 + ["error"])


def test_a_note_on_an_exception_does_not_hide_it(project):
    source = """
        def answer(row):
            error = ValueError("the backend is down")
            error.add_note("During the task named agent")
            raise error
    """
    message = run_agent(project, source, count=1).report["errors"][0]["message"]
    assert "raised ValueError: the backend is down (at agent.py:" in message


@pytest.mark.parametrize("concurrency", [1, 5])
def test_a_target_that_turns_slow_midway_gets_its_concurrency_and_no_more(project, concurrency):
    source = f"""
        import threading, time
        together, places = threading.Barrier({concurrency}), threading.Semaphore({concurrency})
        def answer(row):
            within = places.acquire(blocking=False)
            if int(row["id"][1:]) >= 300:
                time.sleep(0.03)
                together.wait(timeout=30)
            places.release()
            with open("calls.log", "a") as log:
                log.write(row["id"] + " ")
            return "yes" if within else "too many"
    """
    assert run_agent(project, source, count=320, concurrency=concurrency).code == 0
    assert sorted((project.folder / "calls.log").read_text().split()) == sorted(
        row["id"] for row in rows(320)
    )


@pytest.mark.parametrize("definition", ["answer = inner", "def answer(row): return inner(row)"])
def test_an_async_target_keeps_one_event_loop_when_it_starts_to_wait(project, definition):
    source = f"""
        import asyncio
        loops, together = set(), asyncio.Barrier(8)
        async def inner(row):
            loops.add(asyncio.get_running_loop())
            if int(row["id"][1:]) >= 12:
                await asyncio.wait_for(together.wait(), 30)
            return "yes" if len(loops) == 1 else "another loop"
        {definition}
    """
    assert run_agent(project, source, count=20).code == 0


@pytest.mark.parametrize(("timeout", "seconds"), [(0.05, 0.2), (0.3, 0.5)])
def test_a_busy_call_gets_no_more_than_its_timeout(project, timeout, seconds):
    source = f"""
        import time
        def answer(row):
            end = time.monotonic() + {seconds}
            while time.monotonic() < end:
                pass
            return "yes"
    """
    result = run_agent(project, source, count=1, timeout=timeout)
    assert (result.code, "timed out" in result.stdout) == (2, True)


def test_an_async_call_that_waited_for_the_first_to_free_the_loop_gets_its_whole_time(project):
    source = """
        import asyncio, time
        async def answer(row):
            if row["id"] == "r0":
                await asyncio.sleep(0.1)
                time.sleep(2.3)
            else:
                await asyncio.sleep(0.5)
                await asyncio.sleep(1)
            return "yes"
    """
    assert run_agent(project, source, count=2, timeout=3).statuses("yes")[1] == "passed"
