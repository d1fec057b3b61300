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


@pytest.mark.parametrize(
    "source",
    [
        "importlib.import_module('.store', 'tools')",
        "importlib.import_module('.store', package='tools')",
        "importlib.import_module(f'tools.{name}')",
        "importlib.import_module('tools.' + name)",
        "importlib.import_module('tools.' + name + 'e')",
        "importlib.import_module('tools.%s' % name)",
        "from tools import *",
    ],
)
def test_a_module_that_an_import_may_reach_is_code(code_of, source):
    assert "tools/store.py" in code_of({"agent.py": f"{source}\ndef answer(row): ..."})


def test_every_package_above_a_module_is_code(project, plan_of):
    project.write("shop/__init__.py", "LIMIT = 1")
    project.write("shop/agents/refund.py", "from .. import LIMIT\ndef answer(row): ...")
    code = plan_of("target: {type: python, function: 'shop.agents.refund:answer'}").target.code
    assert set(code) == {"shop/__init__.py", "shop/agents/refund.py"}


def test_a_linked_file_imports_from_beside_the_real_one(project, plan_of):
    real = project.write("app/agent.py", "import prompts\ndef answer(row): ...")
    project.write("app/prompts.py", "")
    (real.parents[1] / "agent.py").symlink_to(real)
    assert "app/prompts.py" in plan_of(TARGET).target.code
