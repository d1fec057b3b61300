import shutil

import pytest

from support.project import SHARED_DATA, needs_shared_data

SMALL = {"prompts": ["a"], "providers": ["echo"], "tests": [{"assert": [{"type": "contains", "value": "a"}]}]}


def test_every_refusal_comes_at_once_with_its_line_and_nothing_is_written(project, imported):
    project.write("more.yaml", "- vars: {q: b}\n  assert:\n    - type: rouge-n\n")
    project.write("prompt.md", "One\nTwo {{ q | wordwrap }}\n")
    result = imported("""
        prompts: [file://prompt.md, "{{q}}"]
        providers:
          - bedrock:some-model
          - id: openai:gpt-4o
            config: {apiKey: sk-not-to-be-shown, tools: [{name: a}]}
        scenarios: [{config: []}]
        tests:
          - file://more.yaml
          - file://gone.yaml
          - threshold: 0.5
            assert: [{type: contains, value: a}, {type: contains, value: b}]
          - vars: {q: a}
            options: {storeOutputAs: earlier}
            assert:
              - {type: contains, value: a, weight: 0}
              - {type: regex, value: (?i)a}
              - {type: python, value: "1 +"}
              - {type: javascript, value: context.logProbs.length}
              - {type: llm-rubric, value: a, transform: output.slice(1)}
    """)
    places = [
        line.rsplit(":", 1)[0]
        for line in (each.split(": error")[0] for each in result.stderr.splitlines() if ": error" in each)
    ]
    lines = (3, 5, 6, 9, 10, 13, 15, 16, 17, 18, 19)
    assert places == ["more.yaml:3", "prompt.md:2", *(f"promptfooconfig.yaml:{line}" for line in lines)]
    assert result.code == 2
    assert "sk-not" not in result.text
    assert not (project.folder / "evals").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "no `providers`"),
        ("- a", "must be a mapping"),
        ("prompts: [a\n", "invalid YAML"),
        (SMALL | {"tests": [{"vars": {"q": "a"}}]}, "nothing to gate on"),
        (SMALL | {"tests": [{"$ref": "#/tests"}]}, "cannot be followed"),
        (SMALL | {"tests": "file://make.py:tests"}, "no code is run"),
        (SMALL | {"defaultTest": {"vars": {"q": "file://.env"}}}, "may hold credentials"),
        (SMALL | {"tests": "file://semicolons.csv"}, "with commas"),
        (SMALL | {"tests": "file://twice.csv"}, "two columns are named"),
        (SMALL | {"tests": [{"name": "a", "vars": {"q": 1}, "asserts": [1]}]}, "`asserts` in a test"),
        (SMALL | {"defaultTest": {"vars": {"api_key": "abcdef"}}}, "holds a key"),
        (SMALL | {"env": {"MY_TOKEN": "t" * 20}, "prompts": ["Use " + "t" * 20]}, "would copy it"),
    ],
)
def test_a_config_that_cannot_become_a_gate_is_refused(project, imported, config, message):
    project.write(".env", "A=b")
    project.write("semicolons.csv", "q;__expected\na;b\n")
    project.write("twice.csv", "__expected,__expected\na,b\n")
    result = imported(config)
    assert (result.code, message in result.stderr) == (2, True), result.text


def test_nothing_is_overwritten(project, imported):
    project.write("evals/rows.yaml", "mine")
    result = imported(SMALL)
    assert result.code == 2 and "rows.yaml would be overwritten" in result.stderr
    assert [path.read_text() for path in (project.folder / "evals").iterdir()] == ["mine"]


def test_none_of_the_configs_code_is_run(project, imported):
    project.write("agent.py", "open('ran', 'w')\ndef call_api(*_): ...\ndef prompt(context): ...\n")
    assert (
        imported(SMALL | {"providers": ["file://agent.py"], "prompts": ["file://agent.py:prompt"]}).code == 0
    )
    assert not list(project.folder.rglob("ran"))


def test_a_suite_that_is_written_with_problems_exits_1(imported):
    result = imported(SMALL | {"prompts": ["{{q}}"], "defaultTest": {"vars": {"q": "file://later.txt"}}})
    assert result.code == 1 and "later.txt" in result.stdout


@needs_shared_data
def test_real_configs_convert_and_validate_or_are_refused_by_line(project):
    shutil.copytree(SHARED_DATA / "promptfoo", "real")
    configs, refused = sorted(project.folder.glob("real/**/promptfooconfig.yaml")), []
    for config in configs:
        result = project.evalspec("import", "promptfoo", config, "--output", config.with_name("converted"))
        assert result.code in (0, 2), result.text
        refused += [result.stderr.split(": error")[0].rpartition("/")[2]] if result.code else []
    assert len(configs) == 13
    assert refused == ["dispatch-prompt.ts:58:9"]
