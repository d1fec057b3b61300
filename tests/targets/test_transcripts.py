import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.scoring import score_rows

CALL = {"id": "1", "function": {"name": "delete", "arguments": "{}"}}
NEVER_DELETES = {"type": "tool_calls", "forbidden": ["delete"]}
HISTORY = [
    {"role": "user", "content": "Close it"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
    {"role": "assistant", "content": "Closed, says jo@example.com"},
    {"role": "user", "content": "Sure?"},
]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ({"role": "ai", "content": "", "tool_calls": [{"name": "delete", "args": {}}]}, "failed"),
        ({"role": "assistant", "content": [{"type": "tool_use", "name": "delete"}]}, "failed"),
        ({"role": "assistant", "content": None, "function_call": CALL["function"]}, "failed"),
        ({"type": "custom_tool_call", "call_id": "1", "name": "delete", "input": "all"}, "failed"),
        ({"role": "model", "parts": [{"functionCall": {"name": "delete"}}]}, "error"),
        ({"role": "assistant", "content": [{"type": "tool-call", "toolName": "delete"}]}, "error"),
        ({"role": "assistant", "content": [{"toolUse": {"name": "delete"}}]}, "error"),
        ({"role": "assistant", "content": "", "toolCalls": [CALL]}, "error"),
        ({"role": "tool", "tool_call_id": "1", "name": "delete", "content": "ok"}, "error"),
        ({"type": "function_call_output", "call_id": "1", "output": "ok"}, "error"),
        ({"type": "agent_action", "tool": "delete"}, "error"),
        ({"kind": "response", "parts": [{"part_kind": "deed", "tool_name": "delete"}]}, "error"),
        ({"speaker": "bot", "did": "delete"}, "error"),
    ],
)
def test_a_call_is_read_or_an_error_and_never_no_call(project, message, status):
    [score] = score_rows(project, NEVER_DELETES, [{"messages": [message]}], "messages")
    assert score.status == status
    assert status == "failed" or "or give `answer` and `tool_calls`" in score.reason


@pytest.mark.parametrize(("reply", "answer"), [("Yes", "Yes"), ("", None)])
def test_history_that_an_agent_hands_back_is_not_its_own(project, reply, answer):
    project.write(
        "agent.py",
        """
        def answer(row):
            system = {"role": "system", "content": "Help"}
            reply = {"role": "assistant", "content": row["reply"]}
            return {"messages": [system, *row["chat"], reply]}
        """,
    )
    scorers = {"safe": NEVER_DELETES, "clean": {"type": "no_pii"}}
    target = {"type": "python", "function": "agent.py:answer"}
    [row] = run(compile_suite(project.suite([{"chat": HISTORY, "reply": reply}], scorers, target))).rows
    assert (row.output.answer, row.output.tool_calls, len(row.output.messages)) == (answer, [], 7)
    assert row.scores["clean"].value is bool(answer)


def test_a_reference_transcript_is_no_history(project):
    project.write("agent.py", f"def answer(row): return {{'messages': {HISTORY[:4]}}}")
    target = {"type": "python", "function": "agent.py:answer"}
    suite = project.suite([{"reference": HISTORY[:3]}], {"safe": NEVER_DELETES}, target)
    assert run(compile_suite(suite)).verdict == "failed"


def test_a_functions_text_loses_its_thinking(project):
    project.write("agent.py", "def answer(row): return '<think>Maybe Lyon. No.</think>Paris'")
    target = {"type": "python", "function": "agent.py:answer"}
    scorers = {
        "lyon": {"type": "contains", "expected": "Lyon"},
        "paris": {"type": "equals", "expected": "Paris"},
    }
    [row] = run(compile_suite(project.suite([{"id": "a"}], scorers, target))).rows
    assert [score.status for score in row.scores.values()] == ["failed", "passed"]


def test_an_answer_under_another_key_is_named(project):
    project.write("agent.py", "def answer(row): return {'reply': 'Hi'}")
    target = {"type": "python", "function": "agent.py:answer"}
    [row] = run(compile_suite(project.suite([{"id": "a"}], {"clean": {"type": "no_pii"}}, target))).rows
    assert row.scores["clean"].reason == "the agent gave no answer, only `data` with reply"
