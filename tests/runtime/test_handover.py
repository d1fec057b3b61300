"""The moment at which rows pass from their own thread to the event loop."""

from support.counting import SAYS_YES, rows


def run_scorer(project, source, count, **settings):
    project.write("checks.py", source)
    scorers = {"mine": {"type": "python", "function": "checks.py:check"}}
    project.suite(rows(count), scorers, {"type": "recorded", "answer": "row.say"}, run=settings)
    return project.run()


def test_the_scorer_call_in_flight_keeps_its_place(project):
    source = """
        import threading, time
        places = threading.Semaphore(3)
        def check(row, output):
            if within := places.acquire(blocking=False):
                time.sleep(0.5)
                places.release()
            return within
    """
    assert run_scorer(project, source, 6, concurrency=3).statuses("mine") == ["passed"] * 6


def test_a_signal_that_does_not_wake_the_loop_still_stops_the_run(project):
    source = """
        import signal, threading, time
        def check(row, output):
            time.sleep(0.5)
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            time.sleep(1000)
    """
    result = run_scorer(project, source, 1, timeout=30)
    assert (result.code, result.scores("mine")[0]["reason"]) == (2, "the run stopped before this score")


def test_an_async_call_that_is_overtaken_before_it_begins_still_runs(project):
    source = """
        import threading
        from evalspec.services.user_code.coroutines import Coroutines

        # The first row's thread loses the CPU until another row has run.
        overtaken, begin = threading.Event(), Coroutines.begin
        Coroutines.begin = lambda *given: overtaken.wait(30) and begin(*given)

        async def answer(row):
            overtaken.set()
            return "yes"
    """
    project.write("agent.py", source)
    target = {"type": "python", "function": "agent.py:answer"}
    project.suite(rows(2), {"yes": SAYS_YES}, target, run={"timeout": 10})
    assert project.run().statuses("yes") == ["passed"] * 2


def test_an_async_call_that_waited_for_the_first_to_free_the_loop_gets_its_whole_time(project):
    source = """
        import asyncio, time
        async def answer(row):
            if row["id"] == "r0":
                time.sleep(2.5)
            else:
                await asyncio.sleep(1)
            return "yes"
    """
    project.write("agent.py", source)
    target = {"type": "python", "function": "agent.py:answer"}
    project.suite(rows(2), {"yes": SAYS_YES}, target, run={"timeout": 3})
    assert project.run().statuses("yes")[1] == "passed"
