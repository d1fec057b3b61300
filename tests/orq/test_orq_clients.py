"""Keeps the stand-in server and our upload honest, against orq's own clients."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from support.orq_server import KEY
from support.orq_server_peer import populate
from support.project import REPOSITORY


def test_the_sdk_accepts_the_servers_replies(orq):
    from orq_ai_sdk import Orq, models

    sdk = Orq(api_key=KEY, server_url=orq.url)
    dataset = sdk.datasets.create(display_name="rows", path="Shop")
    rows = [{"inputs": {"n": number}, "expected_output": "x"} for number in range(11)]
    assert len(sdk.datasets.create_datapoint(dataset_id=dataset.id, request_body=rows)) == 11
    page = sdk.datasets.list_datapoints(dataset_id=dataset.id)
    assert (len(page.data), page.has_more) == (10, True)
    assert sdk.datasets.list(search="ROW").data[0].metadata.datapoints_count == 11

    request = {"type": "llm_eval", "mode": "single", "key": "good", "prompt": "?", "model": "openai/gpt-4.1"}
    judge = sdk.evals.create(request=request)
    assert sdk.evals.all(search="goo").data[0].id == judge.id
    context = {"input": {"expected_output": "Declines."}, "output": {"response": "I have refunded it."}}
    verdict = sdk.evals.invoke(id=judge.id, context=context)
    assert (verdict.value, verdict.passed) == (False, True)

    assert sdk.agents.retrieve(agent_key="refund-agent").version == "2.0.0"
    assert sdk.agents.update(agent_key="refund-agent", version_increment="minor").version == "2.1.0"
    response = sdk.responses.create(model="agent/refund-agent@1.0.0", input="Refund A1001")
    assert (response.status, response.usage.total_cost, len(response.output)) == ("completed", 0.0002, 8)
    orq.deployments["reply"] = lambda body: "Hello"
    assert sdk.deployments.invoke(key="reply").choices[0].message.content == "Hello"

    with pytest.raises(models.OrqError, match="not found") as refusal:
        sdk.responses.create(model="agent/refund-agent@9.0.0", input="Hi")
    assert not isinstance(refusal.value, models.ResponseValidationError)
    orq.untidy = True
    with pytest.raises(models.ResponseValidationError):
        sdk.evals.create(request=request)


def without_network():
    """A prefix for a command that leaves it only loopback, where the system allows that."""
    prefix = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    works = shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    return prefix if works else []


def comparable(experiment):
    """Without the times, and with each error's wording reduced to whether there is one."""
    for name in ("_description", "_createdAt", "_endedAt", "_evaluationDuration"):
        experiment[name] = type(experiment[name])
    experiment["results"].sort(key=lambda result: result["dataPoint"]["inputs"]["message"])
    for result in experiment["results"]:
        (job,) = result["jobResults"]
        for part in (job, *job["evaluatorScores"]):
            part["error"] = part["error"] != ""
        if job["error"]:
            # evaluatorq learns neither the name nor the output of a job that raised.
            del job["jobName"], job["output"]
    return experiment


@pytest.mark.skipif(
    not find_spec("evaluatorq") and os.environ.get("CI") != "true", reason="evaluatorq is not installed"
)
def test_our_upload_is_what_evaluatorq_sends_for_the_same_rows_and_scores(orq, project, write, run):
    peer = subprocess.run(
        [*without_network(), sys.executable, "-m", "support.orq_server_peer"],
        env=os.environ | {"PYTHONPATH": str(REPOSITORY / "tests"), "ORQ_DISABLE_TRACING": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert peer.returncode == 0, peer.stderr
    (theirs,) = json.loads(peer.stdout.splitlines()[-1])

    dataset_id = populate(orq)
    orq.add_judge("polite")
    verdicts = {"please": True, "now": False, "crash": {"status": "failed"}}
    orq.judge = lambda context: verdicts[context["output"]["response"]]
    project.write("length.py", "def score(row, output):\n    return len(output['answer'])\n")
    scorers = {
        "polite": {"type": "orq_evaluator", "key": "polite"},
        "length": {"type": "python", "function": "length.py:score", "returns": "number"},
    }
    target = {"type": "orq_agent", "agent": "echo", "version": "1.0.0", "input": "{{ row.message }}"}
    settings = {"dataset": {"type": "orq", "id": dataset_id}, "orq": {"upload": True, "path": "Shop/evals"}}
    write(scorers=scorers, target=target, **settings)
    run()
    assert len(theirs["results"]) == 4
    assert comparable(orq.experiments[0]) == comparable(theirs)
