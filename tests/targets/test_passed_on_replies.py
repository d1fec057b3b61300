"""A model's reply that is not whole is an error, also where the agent only passes it on."""

import pytest

from support.server import Server

SCORERS = {"discreet": {"type": "contains", "expected": "password", "negate": True}}
CHOICE = {"message": {"role": "assistant", "content": "It is"}, "finish_reason": "stop"}
CHAT = {"object": "chat.completion"}
CUT_OFF = [
    (CHAT | {"choices": [CHOICE | {"native_finish_reason": "MAX_TOKENS"}]}, "token limit"),
    (CHAT | {"choices": [CHOICE | {"error": "upstream closed"}]}, "error at the provider"),
    (
        {
            "object": "response",
            "status": "incomplete",
            "incomplete_details": {"reason": "max_output_tokens"},
            "output": [],
        },
        "token limit",
    ),
]


@pytest.mark.parametrize(("reply", "cause"), CUT_OFF)
def test_from_a_function(project, reply, cause):
    project.write("agent.py", f"def answer(row):\n    return {reply!r}\n")
    project.suite([{"q": "Hi"}], SCORERS, {"type": "python", "function": "agent.py:answer"})
    result = project.run()
    assert result.code == 2, result.text
    assert cause in result.report["rows"][0]["error"]


@pytest.mark.parametrize(("reply", "cause"), CUT_OFF)
def test_from_a_service(project, reply, cause):
    with Server(lambda request: reply) as server:
        target = {"type": "http", "url": server.url, "body": "{{ row.q }}", "answer": "response"}
        project.suite([{"q": "Hi"}], SCORERS, target)
        result = project.run()
    assert result.code == 2, result.text
    assert cause in result.report["rows"][0]["error"]
