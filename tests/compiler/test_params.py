import pytest

from evalspec.compiler import check_suite

PARAMS = "params: {name: a, count: 3, loud: false, tags: [x]}"


def test_a_value_takes_the_type_of_its_default(plan_of):
    plan = plan_of(PARAMS, name="12", count="4", loud="true", tags='["y", "z"]')
    assert plan.params == {"name": "12", "count": 4, "loud": True, "tags": ["y", "z"]}


@pytest.mark.parametrize("given", [{"count": "many"}, {"loud": "yes"}, {"tags": "y"}, {"count": True}])
def test_a_value_of_another_type_is_refused(codes_of, given):
    assert codes_of(PARAMS, **given) == ["type"]


def test_an_unknown_name_is_refused(codes_of):
    assert codes_of(PARAMS, nmae="b") == ["unknown-param"]
    assert codes_of(name="b") == ["unknown-param"]


def test_a_number_keeps_its_spelling_as_text_and_its_value_as_a_number(plan_of):
    plan = plan_of("""
        name: 1.10
        params: {rate: 0.70}
        target:
          type: openai
          model: "{{ params.rate }}"
          input: "{{ row.q }} at {{ params.rate }}"
          body: {temperature: "{{ params.rate }}", user: "u{{ params.rate }}"}
        scorers:
          ok: {assert: row.price > params.rate}
        """)
    assert (plan.name, plan.target.options["model"]) == ("1.10", "0.70")
    assert plan.target.options["body"] == {"temperature": 0.7, "user": "u0.70"}
    assert "0.70" in plan.target.options["input"]


@pytest.mark.parametrize(
    ("default", "given", "version"),
    [("1.10", {}, "1.10"), ("1.9", {"version": "1.10"}, "1.10"), ("1.0", {"version": "2.0.1"}, "2.0.1")],
)
def test_a_version_reaches_a_function_as_written(project, plan_of, default, given, version):
    project.write("agent.py", "def answer(version): ...")
    target = 'target: {type: python, function: agent.py:answer, args: {version: "{{ params.version }}"}}'
    plan = plan_of(f"params: {{version: {default}}}\n{target}", **given)
    assert plan.target.options["args"] == {"version": version}


def test_a_default_can_come_from_a_file(project, plan_of):
    project.write("policy.md", "No {{ refunds }}.\n")
    assert plan_of("params: {policy: {file: policy.md}}").params == {"policy": "No {{ refunds }}.\n"}


def test_a_param_cannot_blank_an_option_that_needs_text(codes_of):
    lines = 'params: {model: m}\ntarget: {type: openai, model: "{{ params.model }}", input: hi}'
    assert codes_of(lines, model="") == ["value"]


def test_only_the_word_version_makes_a_param_text(plan_of):
    params = plan_of("params: {conversion: 0.10, api_version: 1.10, apiVersion: 1.10, VERSION: 1.10}").params
    assert params == {"conversion": 0.1, "api_version": "1.10", "apiVersion": "1.10", "VERSION": "1.10"}


@pytest.mark.parametrize("rate", [0, -1])
def test_a_rate_from_a_param_must_be_above_zero(codes_of, rate):
    assert codes_of(f"params: {{rate: {rate}}}\nrun: {{rate_limit: '{{{{ params.rate }}}}'}}") == ["value"]


def test_a_raw_block_keeps_the_name_of_a_spelt_param(plan_of):
    plan = plan_of("params: {n: 1.10}\ndescription: '{% raw %}{{ params.n }}{% endraw %} {{ params.n }}'")
    assert plan.description == "{{ params.n }} 1.10"


def test_a_list_param_shows_how_to_set_it(edit):
    [found] = check_suite(edit("params: {langs: [en]}"), {"langs": "de,fr"}).diagnostics
    assert """--set langs='["en"]'""" in found.fix
