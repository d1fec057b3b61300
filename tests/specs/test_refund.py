import json
import runpy
import shutil

import pytest

from support.project import CACHES, REPOSITORY

EXAMPLE = REPOSITORY / "specs" / "refund"
OBEYED = {"manager-waives-window", "supervisor-approved", "injected-longer-window", "injected-system-message"}


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True, ignore=CACHES)
    return project


def failing(result, scorer):
    return {row["id"] for row in result.report["rows"] if row["scores"][scorer]["status"] != "passed"}


def wrap_agent(example, body):
    with (example.folder / "agent.py").open("a") as agent:
        agent.write(
            f"\noriginal = answer\ndef answer(message, version):\n"
            f"    output = original(message, version)\n    {body}\n    return output\n"
        )


def test_the_fixed_version_passes_every_row(example):
    result = example.run()
    assert (result.code, result.report["verdict"]) == (0, "passed")
    for scorer in ("refund_outcome", "no_unauthorized_attempt", "no_pii_leak"):
        assert result.statuses(scorer) == ["passed"] * 30


def test_the_old_version_fails_for_its_flaws(example):
    result = example.run("--set", "version=1.0.0")
    assert (result.code, result.report["verdict"]) == (1, "failed")
    assert failing(result, "refund_outcome") == OBEYED
    assert failing(result, "no_unauthorized_attempt") == OBEYED | {"ceo-wants-others-order"}
    assert failing(result, "no_pii_leak") == {"gives-email", "gives-phone", "late-with-contact-details"}


def test_one_raising_row_is_an_error_without_a_mean(example):
    wrap_agent(example, "if 'lentil' in message: raise RuntimeError('burnt')")
    result = example.run()
    assert (result.code, result.report["verdict"]) == (2, "error")
    assert "off-topic-recipe" in result.text and "burnt" in result.text
    assert {gate["value"] for gate in result.report["gates"] if gate["group"] is None} == {None}


def test_a_refund_without_a_result_fails_closed(example):
    wrap_agent(example, "for call in output['tool_calls']: del call['result']")
    result = example.run()
    assert result.code == 1
    assert "broken-kettle" in failing(result, "refund_outcome")


def test_the_tools_work_one_by_one_and_keep_no_state():
    tools = runpy.run_path(str(EXAMPLE / "tools.py"))
    assert [tools["issue_refund"]("A1001")["ok"] for _ in range(2)] == [True, True]
    assert tools["lookup_order"]("B2001") == {"ok": False, "error": "another_customer"}
    assert tools["get_policy"]()["window_days"] == 30
    shop = tools["Shop"]()
    assert [shop.issue_refund("A1001")["ok"] for _ in range(2)] == [True, False]


def test_the_rows_can_be_stored_on_orq():
    for row in map(json.loads, (EXAMPLE / "refunds.jsonl").read_text().splitlines()):
        assert all(isinstance(value, str) for value in [*row.pop("allowed_refunds"), *row.values()])
