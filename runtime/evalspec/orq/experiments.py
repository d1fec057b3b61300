"""A report as an Experiment in the Studio, in the shape that evaluatorq sends."""

import json
from typing import Any

import msgspec

from evalspec.errors import EvalspecError, FatalError, RowError
from evalspec.plan import RunSettings
from evalspec.providers.orq import Connection, Resource, read_object
from evalspec.reports.wording import variant
from evalspec.results import Report, RowResult, Score
from evalspec.services.http import HttpClient, HttpError
from evalspec.services.pacer import Pacer
from evalspec.services.secrets.environment import Environment

_RETRY = "upload it with `evalspec report REPORT --upload`"


async def upload(report: Report, environment: Environment) -> None:
    """Sets the report's `experiment_url` or `upload_error`, or both if orq dropped rows."""
    report.upload_error = None
    try:
        base_url, receipt = await _send(report, environment)
    except EvalspecError as error:
        was_refused = isinstance(error, FatalError) or (isinstance(error, HttpError) and error.status < 500)
        unsure = "It may have arrived all the same. If it is not in the Studio,"
        remedy = "Once that is put right," if was_refused else unsure
        report.upload_error = environment.redact_message(f"{str(error).rstrip('.')}. {remedy} {_RETRY}.")
        return
    report.experiment_url = environment.redact(_link(base_url, receipt))
    kept = receipt.get("rows_created")
    if type(kept) is int and kept < len(report.rows):
        report.upload_error = f"orq kept only {kept:,} of {len(report.rows):,} rows. The report has them all."


async def _send(report: Report, environment: Environment) -> tuple[str, Resource]:
    http = HttpClient(RunSettings(), Pacer(None), variables=environment.variables)
    try:
        orq = Connection(environment, http)
        # A second copy of the request would make a second run.
        reply = await orq.send(
            "POST", "/v2/spreadsheets/evaluations/receive", json=_experiment(report), repeatable=False
        )
    finally:
        await http.close()
    receipt = read_object(reply)
    if not receipt.get("sheet_id"):
        raise RowError(f"{reply.host} named no Experiment in its reply: {reply.excerpt}")
    return orq.account.base_url, receipt


def _link(base_url: str, receipt: Resource) -> str:
    if url := receipt.get("experiment_url"):
        return str(url)
    sheet, run = receipt["sheet_id"], receipt.get("manifest_id")
    if workspace := receipt.get("workspace_key"):
        return f"{base_url}/{workspace}/experiments/{sheet}?runId={run}"
    return f"Experiment {sheet}, run {run} (orq gave no link)"


def _experiment(report: Report) -> dict[str, Any]:
    about = (
        f"verdict: {report.verdict}",
        report.stopped,
        report.selection,
        *variant(report),
        report.git_commit,
    )
    return _without_nulls(
        {
            "_name": report.orq.experiment or report.suite,
            "_description": " · ".join(filter(None, about)),
            "_createdAt": report.started.isoformat(),
            "_endedAt": report.ended.isoformat(),
            "_evaluationDuration": int((report.ended - report.started).total_seconds() * 1000),
            "datasetId": report.dataset.orq_id,
            "path": report.orq.path,
            "results": [msgspec.Raw(msgspec.json.encode(_result(row))) for row in report.rows],
        }
    )


def _result(result: RowResult) -> dict[str, Any]:
    inputs = dict(result.row)
    datapoint = {"inputs": inputs, "expectedOutput": inputs.pop("expected_output", None)}
    output = None
    if result.output is not None:
        fields = msgspec.to_builtins(result.output)
        shown = {name: fields[name] for name in ("answer", "tool_calls", "trace_id")}
        output = json.dumps(_without_nulls(shown), ensure_ascii=False)
    scores = [] if result.error else [_cell(name, score) for name, score in result.scores.items()]
    job = {"jobName": "agent", "output": output, "error": result.error or "", "evaluatorScores": scores}
    return {"dataPoint": _without_nulls(datapoint), "jobResults": [job]}


def _cell(name: str, score: Score) -> dict[str, Any]:
    """orq refuses null for `error` and `explanation`."""
    if score.status == "error":
        return {"evaluatorName": name, "error": score.reason, "score": {"value": "", "explanation": ""}}
    cell: dict[str, Any] = {
        "value": score.value if score.measured is None else score.measured,
        "explanation": score.reason
        or ("skipped: its `when` does not hold" if score.status == "skipped" else ""),
    }
    if score.status in ("passed", "failed"):
        cell["pass"] = score.status == "passed"
    return {"evaluatorName": name, "error": "", "score": cell}


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
