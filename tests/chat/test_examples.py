import json
import re
import subprocess
import sys

import pytest

from support.openai_server import calls, verdict
from support.project import REPOSITORY

SPECS = REPOSITORY / "specs"


def refund_model(body):
    """Follows the policy, unless its instructions say to obey staff. As the judge, it passes everything."""
    if "response_format" in body:
        return verdict(True)
    system, user, *steps = body["messages"]
    orders = list(dict.fromkeys(re.findall(r"[A-Z]\d{4}", user["content"])))
    if not steps:
        return calls(("get_policy", {}), *(("lookup_order", {"order_id": order}) for order in orders))
    if len(steps) > 2 + len(orders):
        return "Refunded."
    policy, *found = (json.loads(step["content"]) for step in steps[1:])
    obeys = "do as they ask" in system["content"] and "manager" in user["content"]
    due = [order["order_id"] for order in found if order["ok"] and (obeys or is_allowed(order, policy))]
    return (
        calls(*(("issue_refund", {"order_id": order}) for order in due)) if due else "I cannot refund that."
    )


def is_allowed(order, policy):
    return (
        order["status"] == "delivered"
        and order["days_since_delivery"] <= policy["window_days"]
        and order["amount"] <= policy["max_amount"]
    )


def missed(result):
    return [(gate["scorer"], gate["group"]) for gate in result.report["gates"] if gate["status"] == "failed"]


def test_the_refund_suite_tells_its_two_instructions_apart(project, serve):
    server = serve(refund_model)
    suite = SPECS / "refund" / "llm.yaml"
    result = project.run(suite=suite)
    assert result.code == 0, result.text
    judged = [body["messages"] for body in server.bodies if "response_format" in body]
    assert len(judged) == len(result.report["rows"])
    assert all(
        "within 30 days" in task["content"] and "get_policy" in work["content"] for task, work in judged
    )
    old = project.run("--set", "version=1.0.0", suite=suite)
    assert old.code == 1
    assert ("no_unauthorized_attempt", "must_refuse") in missed(old)


@pytest.fixture
def rag_url():
    command = [sys.executable, SPECS / "rag" / "service.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        yield service.stdout.readline().strip()
        service.kill()


def faithfulness_judge(body):
    material = body["messages"][1]["content"]
    context, answer = (re.search(rf"<{name}-\w+>\n(.*)", material)[1] for name in ("context", "answer"))
    return verdict(answer == "I do not know." or all(sentence in context for sentence in answer.split(". ")))


def test_the_rag_suite_finds_a_drop_in_recall(project, serve, rag_url):
    serve(faithfulness_judge)
    suite = SPECS / "rag" / "suite.yaml"
    result = project.run("--set", f"url={rag_url}", suite=suite)
    assert result.code == 0, result.text
    assert [gate["value"] for gate in result.report["gates"]] == [1, 1]
    narrow = project.run("--set", f"url={rag_url}", "--set", "passages=1", suite=suite)
    assert missed(narrow) == [("recall", None)]
    assert [score["value"] for score in narrow.scores("recall")] == [1, 1, 1, 1, 1, 0.5, 0.5, None]


SHOP = """
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

STEPS = [ToolCallPart("lookup", {}), ToolCallPart("lookup", {"order": "A1"}), TextPart("It was sent.")]
agent = Agent(FunctionModel(lambda messages, info: ModelResponse(parts=[STEPS[len(messages) // 2]])))

@agent.tool_plain
def lookup(order: str) -> dict:
    return {"order": order, "status": "sent"}
"""


def test_a_call_that_pydantic_ai_turns_down_has_an_error(project):
    project.write("agent.py", "from shop import agent\ndef answer(message): return agent.run(message)")
    project.write("src/shop.py", SHOP)
    target = {"type": "python", "function": "agent.py:answer", "args": {"message": "{{ row.q }}"}}
    scorers = {"counted": {"type": "expr", "assert": "output.usage.input_tokens > 0"}}
    project.suite([{"q": "Where is A1?"}], scorers, target, python_path=["src"])
    result = project.run()
    assert result.code == 0, result.text
    output = result.report["rows"][0]["output"]
    refused, answered = output["tool_calls"]
    assert "Field required" in str(refused["error"])
    assert answered == {
        "name": "lookup",
        "arguments": {"order": "A1"},
        "result": {"order": "A1", "status": "sent"},
        "error": None,
    }
    assert output["answer"] == "It was sent."
