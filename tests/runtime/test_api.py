import asyncio
import json
import subprocess
import sys

import jsonschema
import msgspec
import pytest

from evalspec import schemas
from evalspec.compiler import compile_suite
from evalspec.errors import EvalspecError
from evalspec.plan import Plan
from evalspec.results import load_report
from evalspec.runtime import run, run_async
from support.counting import SAYS_YES, rows
from support.server import Server


def test_both_entry_points_work_inside_a_running_loop(counting):
    plan = compile_suite(counting.suite(rows(3, failing=[1])))

    async def both():
        return await run_async(plan), run(plan)

    for report in asyncio.run(both()):
        assert (report.verdict, [row.output.answer for row in report.rows]) == (
            "failed",
            ["yes", "no", "yes"],
        )


def test_a_cancelled_run_writes_its_partial_report(project, counting):
    plan = compile_suite(counting.suite(rows(4), run={"concurrency": 1}))
    hold = project.write("hold-r2", "")

    async def cancel():
        task = asyncio.create_task(run_async(plan, reports=["partial.json"]))
        while "r2" not in counting.calls:
            await asyncio.sleep(0.01)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    hold.unlink()
    report = load_report("partial.json")
    assert (report.verdict, len(report.rows)) == ("error", 2)


def test_suites_with_modules_of_one_name_stay_apart(project):
    for word in ("yes", "no"):
        project.write(f"{word}/words.py", f"WORD = {word!r}")
        project.write(f"{word}/agent.py", "from words import WORD\ndef answer(row): return WORD")
        target = {"type": "python", "function": f"{word}/agent.py:answer"}
        assert (
            run(compile_suite(project.suite(rows(1), {"yes": SAYS_YES}, target))).rows[0].output.answer
            == word
        )


def test_a_plan_survives_serialising(counting):
    plan = compile_suite(counting.suite(rows(2)))
    assert run(msgspec.json.decode(msgspec.json.encode(plan), type=Plan)).verdict == "passed"


def test_a_dataset_edited_after_compiling_gives_no_verdict(project, counting):
    plan = compile_suite(counting.suite(rows(2, failing=[1])))
    project.write("rows.jsonl", rows(2))
    assert run(plan).verdict == "error"


def test_the_report_fits_its_schema_and_loads_whole(project, counting):
    counting.suite(rows(3, failing=[1]))
    project.write("break-r2", "")
    report = run(compile_suite("suite.yaml"), reports=["report.json"])
    jsonschema.validate(json.loads((project.folder / "report.json").read_text()), schemas.load("report"))
    loaded = load_report("report.json")
    assert (list(loaded.rows), loaded.gates, loaded.errors) == (
        list(report.rows),
        report.gates,
        report.errors,
    )


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b'{"format": 99, "rows": []}', b'{"form'])
def test_what_is_no_report_is_named(project, content):
    with pytest.raises(EvalspecError, match=r"other\.json"):
        load_report(project.write("other.json", content))


def test_one_process_can_make_http_runs_from_threads_that_end(project):
    """As a notebook does. In a process of its own, because the fault was a segmentation fault."""
    script = """
import asyncio
from evalspec.compiler import compile_suite
from evalspec.runtime import run

async def cell():
    print(run(compile_suite("suite.yaml")).verdict)

for _ in range(3):
    asyncio.run(cell())
"""
    with Server(lambda request: {"text": "yes"}) as server:
        project.suite(
            rows(1), {"yes": SAYS_YES}, {"type": "http", "url": server.url, "answer": "response.text"}
        )
        assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["passed"] * 3
