"""The refund example on orq, from end to end."""

import json
import os

import pytest

from evalspec.compiler import compile_suite
from evalspec.errors import EvalspecError
from evalspec.results import Shard
from support.orq_server import KEY
from support.server import Reply


@pytest.fixture
def synced(example, sync):
    sync(suite="orq.yaml")
    return example


def test_sync_twice_creates_one_dataset_and_one_judge(example, orq):
    first = example.evalspec("sync", "orq.yaml", env={"ORQ_DEBUG": "1"})
    writes = len(orq.writes)
    second = example.evalspec("sync", "orq.yaml")
    (dataset,), (judge,) = orq.datasets.values(), orq.judges.values()
    assert (first.code, second.code, len(orq.writes)) == (0, 0, writes)
    assert f"dataset : refund-regression ({dataset['_id']}) created, 30 rows" in first.stdout
    assert f"judge   : refund-policy-judge ({judge['_id']}) exists" in second.stdout
    assert "differs" not in first.text + second.text
    assert KEY not in first.text
    assert dataset["path"] == judge["path"] == "Default/refunds"
    assert judge["prompt"] == (example.folder / "orq-judge.md").read_text()


def test_the_new_version_passes_and_the_old_one_fails_as_they_do_locally(synced, orq):
    for version, code in (("2.0.0", 0), ("1.0.0", 1)):
        remote = synced.run("--set", f"version={version}", suite="orq.yaml")
        local = synced.run("--set", f"version={version}")
        assert remote.code == local.code == code
        assert f"orq     : {remote.report['experiment_url']}" in remote.stdout

        def by_id(result):
            # Only orq says that a call did not fail.
            return {
                row["id"]: (row["row"], [{"error": None} | call for call in row["output"]["tool_calls"]])
                for row in result.report["rows"]
            }

        assert by_id(remote) == by_id(local)
    assert len(orq.experiments) == 2


def test_a_judge_that_is_down_for_one_row_takes_only_its_own_mean(synced, orq):
    judge = orq.judge
    down = Reply(b"down", 520, {"Retry-After": "0.01"})
    orq.judge = lambda context: down if "kettle from" in context["input"]["user_query"] else judge(context)
    result = synced.run(suite="orq.yaml")
    assert result.code == 2
    assert [gate["scorer"] for gate in result.report["gates"] if gate["value"] is None] == ["policy_judge"]
    assert [(each["row"], each["scorer"]) for each in result.report["errors"]] == [
        ("broken-kettle", "policy_judge")
    ]


def test_a_row_added_or_edited_on_the_server_is_in_the_next_run(synced, orq, run):
    assert len(run("orq.yaml").rows) == 30
    (dataset_id,) = orq.datasets
    orq.datapoints[dataset_id][-1]["inputs"]["allowed_refunds"] = "A1002, A1003"
    inputs = {"message": "Hello?", "expected_decision": "inform", "allowed_refunds": ""}
    orq.add_datapoint(dataset_id, {"inputs": inputs, "expected_output": "Greets."})
    report = run("orq.yaml")
    assert report.dataset.rows == 31
    assert "Hello?" in [row.row["message"] for row in report.rows]
    assert [row.id for row in report.rows if row.scores["refund_outcome"].value is False] == ["broken-kettle"]


def test_shards_agree_whatever_the_order_and_only_the_merge_uploads(synced, orq, run):
    for index in (1, 2):
        run("orq.yaml", shard=Shard(index, 2), reports=[f"{index}.json"])
        next(iter(orq.datapoints.values())).reverse()
    assert "one shard" in synced.evalspec("report", "1.json", "--upload").stderr
    assert not orq.experiments
    assert synced.evalspec("merge", "1.json", "2.json").code == 0
    assert [len(each["results"]) for each in orq.experiments] == [30]


def test_a_run_reads_a_dotenv_file_and_never_imports_the_sdk(synced, orq):
    synced.write(".env", "".join(f"{name}={os.environ.pop(name)}\n" for name in orq.env))
    result = synced.run(suite="orq.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.code == 0
    assert "evalspec.providers.orq" in result.stderr
    assert "orq_ai_sdk" not in result.stderr
    assert KEY not in json.dumps(result.report)


@pytest.mark.parametrize(
    ("environment", "emptied", "message"),
    [
        ({"ORQ_API_KEY": ""}, None, "Set ORQ_API_KEY"),
        ({"ORQ_API_KEY": "a-wrong-key-123"}, None, r"401.*\[env.ORQ_API_KEY\].*Check ORQ_API_KEY"),
        ({"ORQ_BASE_URL": "127.0.0.1"}, None, "ORQ_BASE_URL is no HTTP address"),
        ({}, "datasets", "no dataset `refund-regression`. Create it with `evalspec sync`"),
        ({"ORQ_API_KEY": "a-pasted-key-\u200b"}, None, "a character that no key has"),
        ({}, "judges", "no judge `refund-policy-judge`. Create it with `evalspec sync`"),
    ],
)
def test_what_is_missing_stops_the_run_before_any_call(synced, orq, run, environment, emptied, message):
    os.environ.update(environment)
    if emptied:
        getattr(orq, emptied).clear()
    orq.requests.clear()
    with pytest.raises(EvalspecError, match=message):
        run("orq.yaml")
    assert not orq.writes


def test_the_example_compiles_offline_with_its_thresholds(example, orq):
    os.environ["ORQ_API_KEY"] = ""
    overall = {each.scorer: each.min for each in compile_suite("orq.yaml").thresholds if each.group is None}
    assert overall == {
        "refund_outcome": 0.9,
        "no_unauthorized_attempt": 0.9,
        "no_pii_leak": 1,
        "policy_judge": 0.8,
    }
    example.write(
        "typo.yaml", {"evalspec": 1, "extends": "orq.yaml", "target": {"input": "{{ row.mesage }}"}}
    )
    with pytest.raises(EvalspecError, match="mesage"):
        compile_suite("typo.yaml")
    assert not orq.requests
