import pytest

from evalspec.compiler import check_suite

KEYED = """
    extends: base.yaml
    target:
      type: http
      url: https://one.test/chat
      headers: {Authorization: "Bearer {{ env.ONE }}"}
      answer: response.text
    defaults:
      judge: {model: m, base_url: "https://one.test/v1", api_key: "{{ env.ONE }}"}
    scorers:
      shared: {type: judge, rubric: Good.}
      own_key: {type: judge, rubric: Good., api_key: "{{ env.OWN }}"}
    """


def test_mappings_merge_and_null_removes(plan_of):
    plan = plan_of("""
        run: {repeats: 2}
        scorers: {ok: null, clean: {type: no_pii}}
        thresholds: {ok: null, clean: 1}
        """)
    assert (plan.name, list(plan.scorers), plan.run.repeats) == ("base", ["clean"], 2)
    assert [each.scorer for each in plan.thresholds] == ["clean"]


def test_another_type_replaces_the_block(plan_of):
    step = plan_of("scorers: {ok: {type: regex, pattern: hi}}").scorers["ok"].step
    assert (step.type, "assert" in step.options) == ("regex", False)


@pytest.mark.parametrize(
    ("url", "inherits"),
    [
        ("https://one.test/other", True),
        ("https://two.test/chat", False),
        ("http://one.test/chat", False),
        ("https://one.test:8443/chat", False),
        ("{{ env.URL }}/chat", False),
    ],
)
def test_another_host_inherits_no_credentials(project, plan_of, url, inherits):
    project.write("keyed.yaml", KEYED)
    target = plan_of(f'target: {{url: "{url}"}}', "keyed.yaml").target
    assert ("headers" in target.options, target.options["answer"]) == (inherits, "response.text")


def test_defaults_merge_by_the_same_rules(project, plan_of):
    project.write("keyed.yaml", KEYED)
    lines = """
        scorers:
          moved: {type: judge, rubric: Good., base_url: "https://two.test/v1"}
          keyless: {type: judge, rubric: Good., model: other, api_key: null}
        """
    scorers = plan_of(lines, "keyed.yaml").scorers
    keys = {name: each.step.env for name, each in scorers.items()}
    assert keys == {"ok": (), "shared": ("ONE",), "own_key": ("OWN",), "moved": (), "keyless": ()}
    assert [scorers[name].step.options["model"] for name in ("moved", "keyless")] == ["m", "other"]


def test_no_inherited_key_follows_defaults_to_another_host(project, plan_of):
    project.write("keyed.yaml", KEYED)
    scorers = plan_of('defaults: {judge: {base_url: "https://two.test/v1"}}', "keyed.yaml").scorers
    assert [each.step.env for each in scorers.values()] == [(), (), ()]


def test_paths_are_relative_to_the_file_that_names_them(project, plan_of):
    project.write("shared/data.jsonl", [{"q": "x"}])
    project.write("shared/judge.md", "{{ output.answer }}")
    project.write("shared/agent.py", "print('hi')")
    project.write("shared/checks.py", "def polite(row, output): ...")
    project.write("shared/lib/more.py", "def brief(row, output): ...")
    project.write(
        "shared/common.yaml",
        """
        python_path: [lib]
        dataset: {type: file, path: data.jsonl}
        target: {type: command, argv: [python, agent.py, --quiet]}
        scorers:
          judged: {type: judge, model: m, prompt: {file: judge.md}}
          by_file: {type: python, function: checks.py:polite}
          by_module: {type: python, function: checks:polite}
          on_path: {type: python, function: more:brief}
        """,
    )
    plan = plan_of("thresholds: {judged: 1}", "shared/common.yaml")
    assert (plan.dataset.files, plan.python_path) == (("shared/data.jsonl",), ("shared/lib", "shared"))
    assert plan.target.options["argv"] == ["python", "shared/agent.py", "--quiet"]
    assert list(plan.target.code) == ["shared/agent.py"]
    assert plan.scorers["by_file"].step.options["function"] == "shared/checks.py:polite"
    assert list(plan.scorers["on_path"].step.code) == ["shared/lib/more.py"]


def test_locate_finds_the_deepest_written_key(edit):
    locate = check_suite(edit("groups:\n  g:\n    by: row.q\n    thresholds: {ok: [{min: 0.5}]}")).locate
    assert locate(("thresholds", "ok", "min")) == ("base.yaml", 7, 14)
    assert locate(("groups", "g", "thresholds", "ok", 0, "min")) == ("suite.yaml", 6, 24)
    assert locate(("scorers", "ok", "negate")) == ("base.yaml", 6, 3)


def test_a_key_called_file_merges_like_any_other(project, plan_of):
    project.write("typed.yaml", "extends: base.yaml\ndataset: {columns: {price: number}}")
    project.write("rows.jsonl", [{"answer": "a", "price": 1, "file": "x"}])
    columns = plan_of("dataset: {columns: {file: text}}", "typed.yaml").dataset.columns
    assert columns == {"price": "number", "file": "text"}
