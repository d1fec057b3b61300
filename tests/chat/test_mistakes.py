import pytest

from evalspec.compiler import check_suite
from evalspec.errors import FatalError

ROWS = [{"q": "Hi"}]
TARGET = {"type": "openai", "model": "m", "input": "{{ row.q }}"}
JUDGE = {"type": "judge", "model": "j"}
RUBRIC = {"rubric": "Polite."}


@pytest.mark.parametrize(
    ("target", "judge", "message"),
    [
        ({"turns": ["Hi"]}, RUBRIC, "`input` and `turns` exclude each other"),
        ({"user": {"model": "u", "goal": "Chat."}}, RUBRIC, "`input` and `user` exclude each other"),
        ({"body": {"stream": True}}, RUBRIC, "`stream` must be"),
        ({"tools": [{"name": "look"}]}, RUBRIC, "`function` or `result` is missing"),
        ({"tools": [{"name": "f", "result": 1}, {"name": "f", "result": 2}]}, RUBRIC, "have the name `f`"),
        ({}, RUBRIC | {"range": {"min": 5, "max": 1}}, "`min` must be below `max`"),
        ({}, {"rubric": "Is {{ output.answer }} polite?"}, "`output` cannot be read here"),
        ({}, {"prompt": "Is the answer polite?"}, "reads neither `row` nor `output`"),
    ],
)
def test_a_mistake_is_found_by_the_compiler(project, target, judge, message):
    diagnostics = check_suite(project.suite(ROWS, {"good": JUDGE | judge}, TARGET | target)).diagnostics
    assert message in " ".join(each.message for each in diagnostics)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"body": {"model": "other"}}, "`body` sets `model`"),
    ],
)
def test_a_mistake_is_found_before_the_first_call(run, serve, target, message):
    server = serve("unused")
    with pytest.raises(FatalError, match=message):
        run(ROWS, target=TARGET | target)
    assert server.requests == []
