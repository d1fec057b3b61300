import pytest

TARGET = "target: {type: python, function: agent.py:answer}"
FILES = {
    "agent.py": "import os, tools.orders\n\ndef answer(row):\n    from late import x\n    return 'a'\n",
    "late.py": "import importlib, agent\nx = importlib.import_module('plugin')\n",
    "plugin.py": "",
    "tools/__init__.py": "",
    "tools/orders.py": "from . import store\n",
    "tools/store.py": "LIMIT = 100\n",
    "tools/unused.py": "",
}


@pytest.fixture
def code_of(project, plan_of):
    def compile_with(changed):
        for name, text in (FILES | changed).items():
            project.write(name, text)
        return plan_of(TARGET).target.code

    return compile_with


def test_code_is_every_local_module_that_is_imported(code_of):
    assert set(code_of({})) == set(FILES) - {"tools/unused.py"}


def test_comments_and_layout_are_no_change(code_of):
    assert code_of({}) == code_of({"tools/store.py": "# The limit.\n\nLIMIT=(\n  1_00\n)\n"})


@pytest.mark.parametrize(
    "edited", ["LIMIT = 101", "LIMIT = 100.0", "LIMIT = '100'", "LIMIT = -100", "LIMIT = ("]
)
def test_any_other_edit_is_a_change(code_of, edited):
    before, after = code_of({}), code_of({"tools/store.py": edited})
    assert [name for name in before if before[name] != after[name]] == ["tools/store.py"]


@pytest.mark.parametrize(
    "source",
    [
        "async def answer(row, extra=1): ...",
        "def answer(*rows): ...",
        "from elsewhere import answer",
        "from elsewhere import *",
        "answer = make()",
        "try:\n    def answer(row): ...\nexcept Exception:\n    pass",
        "@injects_more\ndef answer(row, client): ...",
        "raise SystemExit\ndef answer(row): ...",
    ],
)
def test_a_function_that_may_be_callable_is_accepted(project, codes_of, source):
    project.write("agent.py", source)
    assert codes_of(TARGET) == []


@pytest.mark.parametrize(
    "source", ["def answer(): ...", "def answer(a, b): ...", "def answer(row, *, key): ..."]
)
def test_a_signature_that_cannot_take_the_row_is_refused(project, codes_of, source):
    project.write("agent.py", source)
    assert codes_of(TARGET) == ["signature"]
