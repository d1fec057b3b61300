import pytest

from evalspec.compiler import check_suite, compile_suite

BASE = """
evalspec: 1
name: base
dataset: {type: file, path: rows.jsonl}
target: {type: recorded, answer: row.answer}
scorers:
  ok: {type: expr, assert: output.answer != ""}
thresholds: {ok: 1}
"""
ROWS = [
    {"id": "r1", "q": "Hi?", "answer": "hi", "price": 5},
    {"id": "r2", "q": "Bye?", "answer": "bye", "price": 7},
]


@pytest.fixture
def edit(project):
    """Writes `suite.yaml` as these lines over a small valid suite, `base.yaml`."""
    project.write("rows.jsonl", ROWS)
    project.write("base.yaml", BASE)

    def write(lines="", base="base.yaml"):
        path = project.write("suite.yaml", lines)
        return project.write("suite.yaml", f"evalspec: 1\nextends: {base}\n".encode() + path.read_bytes())

    return write


@pytest.fixture
def plan_of(edit):
    return lambda lines="", base="base.yaml", **params: compile_suite(edit(lines, base), params)


@pytest.fixture
def codes_of(edit):
    return lambda lines="", **params: [each.code for each in check_suite(edit(lines), params).diagnostics]
