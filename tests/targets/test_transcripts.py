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


def test_calls_in_another_shape_are_an_error_and_not_no_calls(project):
    messages = [
        {"role": "ai", "content": "", "tool_calls": [{"name": "delete", "args": {}}]},
        {"role": "model", "parts": [{"functionCall": {"name": "delete"}}]},
        {"role": "assistant", "content": [{"type": "tool_use", "name": "delete"}]},
        {"role": "assistant", "content": [{"type": "tool-call", "toolName": "delete"}]},
        {"role": "assistant", "content": [{"toolUse": {"name": "delete"}}]},
        {"role": "assistant", "content": "", "toolCalls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "name": "delete", "content": "ok"},
    ]
    scores = score_rows(project, NEVER_DELETES, [{"messages": [each]} for each in messages], "messages")
    assert ["not in the OpenAI chat shape" in score.reason for score in scores] == [True] * len(messages)
    assert "or give `answer` and `tool_calls`" in scores[0].reason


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


def test_an_answer_under_another_key_is_named(project):
    project.write("agent.py", "def answer(row): return {'reply': 'Hi'}")
    target = {"type": "python", "function": "agent.py:answer"}
    [row] = run(compile_suite(project.suite([{"id": "a"}], {"clean": {"type": "no_pii"}}, target))).rows
    assert row.scores["clean"].reason == "the agent gave no answer, only `data` with reply"
