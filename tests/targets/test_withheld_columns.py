"""An agent that is handed the whole row is not handed the answer."""

import json

import pytest

ROW = {"id": "a", "question": "Capital?", "expected_output": "Paris", "reference": "ORD-7"}
RIGHT = {"right": {"type": "contains", "expected": "{{ row.expected_output }}"}}
ECHO = "import json\ndef answer(row=None, **named): return json.dumps(row or named)"


def given(result):
    return set(json.loads(result.report["rows"][0]["output"]["answer"]))


@pytest.mark.parametrize(
    "target", [{"type": "command", "argv": ["cat"]}, {"type": "python", "function": "agent.py:answer"}]
)
@pytest.mark.parametrize("more", [{}, {"turns": ["Hi"]}])
def test_an_agent_that_echoes_its_row_fails(project, target, more):
    project.write("agent.py", ECHO)
    project.suite([ROW], RIGHT, target | more)
    result = project.run()
    assert (result.code, given(result) - {"messages"}) == (1, {"id", "question", "reference"})
    assert "the target was not given expected_output." in result.stdout


def test_a_python_scorer_may_read_any_of_them(project):
    project.write("checks.py", "def check(row, output): return row['expected'] in output['answer']")
    scorers = {"right": {"type": "python", "function": "checks.py:check"}}
    rows = [ROW | {"expected": "Lima", "unexpected": 1}]
    project.suite(rows, scorers, {"type": "command", "argv": ["cat"]})
    result = project.run()
    assert (result.code, given(result)) == (1, {"id", "question", "unexpected"})


def test_a_column_that_is_named_is_given(project):
    project.write("agent.py", ECHO)
    target = {"type": "python", "function": "agent.py:answer", "args": {"hint": "{{ row.expected_output }}"}}
    project.suite([ROW], RIGHT, target)
    result = project.run()
    assert result.code == 0 and "not given" not in result.stdout
