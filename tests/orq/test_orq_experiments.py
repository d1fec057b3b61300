import json
import os

import pytest

from evalspec.errors import EvalspecError
from evalspec.results import load_report
from support.orq_server import KEY
from support.server import Reply

UPLOAD = {"upload": True}


def test_a_key_alone_uploads_nothing(orq, write, run):
    write(orq={"path": "Shop"})
    assert run().experiment_url is None
    assert not orq.requests


def test_an_upload_without_a_key_stops_the_run_before_any_call(project, write, run):
    os.environ["ORQ_API_KEY"] = ""
    project.write("agent.py", "def answer(row):\n    open('called', 'w').close()\n    return 'Hi'\n")
    write(target={"type": "python", "function": "agent.py:answer"}, orq=UPLOAD)
    with pytest.raises(EvalspecError, match="Set ORQ_API_KEY"):
        run()
    assert not (project.folder / "called").exists()


def test_cells_show_a_skip_and_the_number_behind_a_cutoff(orq, write, run):
    scorers = {
        "long": {"type": "expr", "value": "len(output.answer)", "cutoff": {"min": 3}},
        "greets": {"type": "contains", "expected": "Hello", "when": "row.n == 1"},
    }
    rows = [{"answer": "Hi", "n": 0}, {"answer": f"Hello {KEY}", "n": 1}]
    write(rows, scorers, orq=UPLOAD | {"experiment": "Nightly"})
    run()
    (experiment,) = orq.experiments
    long, greets = (each["score"] for each in experiment["results"][0]["jobResults"][0]["evaluatorScores"])
    assert long == {"value": 2, "pass": False, "explanation": "2 is below the cutoff 3.0"}
    assert greets == {"value": None, "explanation": "skipped: its `when` does not hold"}
    assert experiment["_name"] == "Nightly"
    assert not {"path", "datasetId"} & experiment.keys()
    assert KEY not in json.dumps(experiment)


@pytest.mark.parametrize(
    ("reply", "may_have_arrived"),
    [
        (Reply(f"bad gateway for {KEY}".encode(), 502), True),
        (Reply(raw=[]), True),
        (Reply(b"<html>"), True),
        (Reply({}), True),
        (Reply(b"too large", 413), False),
        (Reply(f"bad key {KEY}".encode(), 401), False),
    ],
)
def test_a_failed_upload_is_not_repeated_and_leaves_the_verdict(orq, write, run, reply, may_have_arrived):
    orq.intercept = lambda request, proceed: reply
    write(orq=UPLOAD)
    run(reports=["run.json"])
    report = load_report("run.json")
    assert (report.exit_code, report.experiment_url, len(report.rows), len(orq.requests)) == (0, None, 1, 1)
    assert ("may have arrived" in report.upload_error) == may_have_arrived
    assert KEY not in report.upload_error


def test_a_rate_limited_upload_waits(orq, write, run):
    limited = Reply({}, 429, {"Retry-After": "0.01"})
    orq.intercept = lambda request, proceed: limited if len(orq.requests) == 1 else proceed()
    write(orq=UPLOAD)
    assert (run().upload_error, len(orq.experiments)) == (None, 1)


def test_dropped_rows_are_told_and_a_missing_link_is_built(orq, write, run):
    orq.intercept = lambda request, proceed: proceed() | {"rows_created": 0, "experiment_url": None}
    write(orq=UPLOAD)
    report = run()
    assert "kept only 0 of 1 rows" in report.upload_error
    assert report.experiment_url == f"{orq.url}/shop/experiments/01SH00000001?runId=01RN00000002"


def test_a_failed_second_upload_keeps_the_first_link(orq, project, write, run):
    orq.intercept = lambda request, proceed: proceed() | {"rows_created": 0}
    write(orq=UPLOAD)
    link = run(reports=["run.json"]).experiment_url
    orq.intercept = lambda request, proceed: Reply(b"too large", 413)
    assert project.evalspec("report", "run.json", "--upload").code == 2
    assert load_report("run.json").experiment_url == link is not None


def test_a_failed_upload_is_repeated_from_the_report(orq, project, write):
    orq.intercept = lambda request, proceed: Reply(b"down", 503) if len(orq.requests) < 3 else proceed()
    write(orq=UPLOAD)
    result = project.run()
    assert result.code == 0
    assert "upload  : failed: " in result.stdout
    failed, repeated, again = (project.evalspec("report", "report.json", "--upload") for _ in range(3))
    saved = json.loads((project.folder / "report.json").read_bytes())
    assert (failed.code, repeated.code, again.code, len(orq.experiments)) == (2, 0, 0, 1)
    assert repeated.stdout == again.stdout == f"orq     : {saved.pop('experiment_url')}\n"
    del result.report["upload_error"]
    assert saved == result.report
