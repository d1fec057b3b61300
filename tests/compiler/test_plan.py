import shutil

import msgspec
import pytest

from evalspec.compiler import check_condition, compile_suite
from evalspec.errors import EvalspecError
from evalspec.plan import Bounds, Budget, Group, Plan, Threshold, fingerprints

CHAT = 'target: {type: openai, model: m, input: "{{ row.q }}"}\n'


def test_thresholds_in_every_form(plan_of):
    plan = plan_of("""
        run: {repeats: 3}
        thresholds:
          ok: [{min: 0.9, max_drop: 0.05, reason: Why.}, {metric: pass^3, min: 0.5, level: warn}]
          all_scorers: 0.8
        groups:
          dear: {where: row.price > 5, by: row.q, thresholds: {ok: {metric: sum, max: 1}}}
        """)
    assert plan.thresholds == (
        Threshold(scorer="ok", min=0.9, max_drop=0.05, reason="Why."),
        Threshold(scorer="ok", metric="pass^3", min=0.5, level="warn"),
        Threshold(scorer="all_scorers", min=0.8),
        Threshold(scorer="ok", group="dear", metric="sum", max=1),
    )
    assert plan.groups == {"dear": Group(where="row.price > 5", by="row.q")}


@pytest.mark.parametrize(
    ("limit", "codes"),
    [("max: 2", ["cannot-fail"]), ("max: 4", ["out-of-range"]), ("min: 4", ["out-of-range"]), ("min: 2", [])],
)
def test_repeats_do_not_widen_what_a_sum_can_be(codes_of, limit, codes):
    assert codes_of(f"run: {{repeats: 3}}\nthresholds: {{ok: [{{metric: sum, {limit}}}]}}") == codes


def test_recorded_trials_stand_in_for_repeats(plan_of):
    plan = plan_of("dataset: {trial: price}\nthresholds: {ok: {metric: pass@4, min: 0.5}}")
    assert plan.dataset.trial == "price"


@pytest.mark.parametrize(("written", "a_minute"), [("90", 90), ("10/s", 600), ("600/min", 600), ("120/h", 2)])
def test_rate_limit(plan_of, written, a_minute):
    run = plan_of(f"run: {{rate_limit: {written}, budget: {{calls: 1e3, cost: 2.5}}}}").run
    assert (run.rate_limit, run.budget) == (a_minute, Budget(calls=1000, cost=2.5))


def test_a_step_lists_what_is_left_to_render(plan_of):
    target = plan_of("""
        params: {model: small, tone: kind, heat: 0.5, unused: 1}
        target:
          type: openai
          model: "{{ params.model }}"
          api_key: "{{ env.MY_KEY }}"
          input: "{{ params.tone }}: {{ row.q }}"
          body: {temperature: "{{ params.heat }}", stop: null}
        """).target
    assert target.options["model"] == "small"
    assert target.options["body"] == {"temperature": 0.5, "stop": None}
    assert target.templates == (("api_key",), ("input",))
    assert (target.params, target.env, target.calls) == ({"tone": "kind"}, ("MY_KEY",), 1)


def test_a_param_is_never_rendered_twice(plan_of):
    lines = 'params: {text: x}\nscorers: {ok: {type: equals, expected: "{{ params.text }}"}}'
    step = plan_of(lines, text="{{ row.q }}").scorers["ok"].step
    assert (step.options["expected"], step.templates) == ("{{ row.q }}", ())


def test_what_scorers_return_cost_and_ask_about(plan_of):
    scorers = plan_of(
        CHAT
        + """scorers:
  stars: {type: judge, jury: [a, b, c], rubric: Good., choices: {bad: 1, good: 5}}
  near: {type: similar, expected: hi, cutoff: {min: 0.5}}
  tools: {type: tool_calls, expected: [look, {name: pay}], when: len(calls("ask")) == 0}
"""
    ).scorers
    stars, near, tools = scorers["stars"], scorers["near"], scorers["tools"]
    assert (stars.returns, stars.range, stars.step.calls) == ("number", Bounds(1, 5), 3)
    assert (near.returns, near.range, near.cutoff, near.step.calls) == ("boolean", None, Bounds(0.5), 0)
    assert tools.tools == ("ask", "look", "pay")
    assert "when" not in tools.step.options


def test_turn_is_visible_in_a_conversation(codes_of):
    target = 'target: {type: command, argv: [cat], input: "{{ turn.message }}"'
    assert codes_of(target + ", turns: [hello]}") == []
    assert codes_of(target + "}") == ["not-visible"]


def test_a_file_is_text_but_not_inside_data(project, plan_of):
    project.write("prompts/v2.md", "Judge {{ output.answer }}\n")
    scorers = plan_of(
        CHAT
        + """params: {prompt: v2}
scorers:
  judged: {type: judge, model: m, prompt: {file: "prompts/{{ params.prompt }}.md"}}
  opened: {type: tool_calls, expected: [{name: open, arguments: {file: rows.jsonl}}]}
"""
    ).scorers
    assert scorers["judged"].step.options["prompt"] == "Judge {{ output.answer }}\n"
    assert scorers["opened"].step.options["expected"][0]["arguments"] == {"file": "rows.jsonl"}


def test_inline_rows_are_data(plan_of):
    dataset = 'dataset: {type: inline, files: [], rows: [{answer: "{{ 2*3 }}", note: {file: x}}]}'
    rows = plan_of(dataset).dataset.options
    assert rows == {"rows": [{"answer": "{{ 2*3 }}", "note": {"file": "x"}}]}


def test_globs_and_loose_headers(project, plan_of):
    project.write("cases/b.csv", "ID, Answer\nb,two\n")
    project.write("cases/a.csv", "ID, Answer\na,one\n")
    dataset = plan_of("dataset: {path: cases/*.csv}").dataset
    assert (dataset.files, dataset.reads, dataset.row_count) == (
        ("cases/a.csv", "cases/b.csv"),
        ("answer",),
        2,
    )


def test_a_remote_dataset_is_checked_as_far_as_it_is_known(plan_of, codes_of):
    groups = "groups: {dear: {where: row.price > 100}}\n"
    dataset = plan_of(
        groups + "dataset: {type: orq, id: ds_1, id_column: q, create_from: rows.jsonl}"
    ).dataset
    assert (dataset.options["id"], dataset.id, dataset.files) == ("ds_1", "q", ("rows.jsonl",))
    assert (dataset.row_count, dataset.fingerprint, dataset.reads) == (None, None, ("answer", "price"))
    assert codes_of(groups + "dataset: {type: orq, name: d}") == []
    assert codes_of(groups + "dataset: {type: orq, name: d, columns: {answer: text}}") == ["unknown-column"]


def test_a_plan_survives_json_and_a_move(project, plan_of, tmp_path_factory):
    plan = plan_of(CHAT)
    assert msgspec.json.decode(msgspec.json.encode(plan), type=Plan) == plan
    elsewhere = shutil.copytree(project.folder, tmp_path_factory.mktemp("other") / "copy")
    assert fingerprints(compile_suite(elsewhere / "suite.yaml")) == fingerprints(plan)


def test_a_byte_order_mark_and_crlf_give_the_same_plan(project, edit):
    project.write("judge.md", "Judge:\n{{ output.answer }}\n")
    suite = edit(
        "description: |\n  a\n  b\nscorers: {j: {type: judge, model: m, prompt: {file: judge.md}}}\n"
    )
    clean = compile_suite(suite)
    for path in (suite, project.folder / "judge.md"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert compile_suite(suite) == clean


def test_a_where_condition_is_checked(plan_of):
    plan = plan_of()
    check_condition("row.price > 5", plan)
    with pytest.raises(EvalspecError, match="`output` cannot be read here"):
        check_condition('output.answer == ""', plan)
