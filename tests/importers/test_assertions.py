"""An imported assertion keeps promptfoo's meaning. benchmarks/agreement.py compares with promptfoo itself."""

import json

import pytest

from support.openai_server import OpenAIServer, verdict

SCHEMA = {"type": "object", "required": ["a"]}
CASES = [
    ({"type": "contains", "value": "30 days"}, ["130 days"], ["30\u00a0days"]),
    ({"type": "contains", "value": "yes\n"}, ["yes\nno"], ["yes"]),
    ({"type": "not-contains", "value": "can't"}, ["can’t"], ["I can't"]),
    ({"type": "icontains", "value": "STRASSE"}, ["strasse"], ["Straße"]),
    ({"type": "not-contains-all", "value": ["a", "b"]}, ["a"], ["ab"]),
    ({"type": "icontains-any", "value": '"A, b", {{word}}'}, ["a, B", "YES"], ["a"]),
    ({"type": "equals", "value": "{{ word }}"}, ["yes"], ["yes\n", " yes"]),
    ({"type": "equals", "value": {"a": 1}}, ['{ "a": 1.0 }'], ['```json\n{"a": 1}\n```']),
    ({"type": "starts-with", "value": 'say "'}, ['say "hi"'], [' say "hi"']),
    ({"type": "regex", "value": r"^\d+$"}, ["30"], ["30\n", "٣٠"]),
    ({"type": "regex", "value": r"\byes\b"}, ["yesé"], ["yesterday"]),
    ({"type": "regex", "value": "^a.b$"}, ["a-b"], ["a😀b", "a\rb"]),
    ({"type": "is-json"}, [" 7 "], ["```json\n{}\n```"]),
    ({"type": "not-is-json", "value": SCHEMA}, ["prose", "{}"], ['{"a": 1}']),
    ({"type": "contains-json", "value": SCHEMA}, ['See {"b": 1} {a: 1}.'], ['{"x": {"a": 1}}']),
    ({"type": "levenshtein", "value": "kitten", "threshold": 2}, ["sittin"], ["sitting"]),
    ({"type": "word-count", "value": {"min": 2, "max": 3}}, ["a\nb"], ["a", "a b c d"]),
    ({"type": "javascript", "value": "output.length / 4", "threshold": 0.5}, ["ab"], ["a"]),
    ({"type": "not-javascript", "value": "JSON.parse(output).a"}, ['{"a": 0}'], ['{"a": 2}', "throws"]),
    ({"type": "javascript", "value": "const n = /;/.test(output); !n"}, ["a"], ["a;"]),
    ({"type": "javascript", "value": "n = 1\nreturn output === context.vars.word"}, ["yes"], ["no"]),
    ({"type": "javascript", "value": "file://is.mjs:is", "config": {"wanted": "a"}}, ["a"], ["b"]),
    ({"type": "python", "value": "json.loads(output) > 1"}, ["2"], ["1", "raises"]),
    ({"type": "python", "value": "file://my-checks/is-long.py", "threshold": 3}, ["abc"], ["ab"]),
    ({"type": "equals", "value": "1", "transform": "JSON.parse(output).a"}, ['{"a": 1}'], ['{"a": 2}']),
    ({"type": "assert-set", "assert": [{"type": "contains", "value": "a", "weight": 2}]}, ["a"], ["b"]),
]


def test_each_assertion_passes_and_fails_what_it_does_in_promptfoo(project, verdicts):
    project.write("is.mjs", "export const is = (output, { config }) => output === config.wanted;")
    project.write("my-checks/is-long.py", "def get_assert(output, context):\n    return len(output)\n")
    expected, tests = {}, []
    for assertion, passing, failing in CASES:
        for output in passing + failing:
            name = " ".join(ascii((len(tests), assertion, output)).split())
            expected[name] = output in passing
            test = {"description": name, "providerOutput": output, "vars": {"word": "yes"}}
            tests.append(test | {"assert": [assertion]})
    assert verdicts({"tests": tests}) == expected


def test_latency_is_in_milliseconds(project, verdicts):
    project.write(
        "slow.py", "import time\ndef call_api(*_):\n    time.sleep(0.05)\n    return {'output': 'a'}\n"
    )
    tests = [
        {"description": f"{n} ms", "assert": [{"type": "latency", "threshold": n}]} for n in (40, 90_000)
    ]
    config = {"prompts": ["a"], "providers": ["python:slow.py"], "tests": tests}
    assert verdicts(config) == {"40 ms": False, "90000 ms": True}


def test_a_rubric_goes_to_the_configs_grader_without_the_expected_answer(verdicts):
    def model(body):
        return verdict(0.6 if "Rate how well" in json.dumps(body) else True)

    with OpenAIServer(model) as server:
        grader = {"id": "openai:chat:mine", "config": {"apiBaseUrl": server.base_url, "apiKeyEnvar": "MINE"}}
        tests = [
            {
                "description": kind,
                "providerOutput": "a",
                "assert": [{"type": kind, "value": "About {{topic}}"}],
            }
            for kind in ("llm-rubric", "g-eval")
        ]
        default = {"options": {"provider": grader}, "vars": {"topic": "tea", "expected": "oolong"}}
        passed = verdicts({"defaultTest": default, "tests": tests}, env={"MINE": "k"})
    assert passed == {"llm-rubric": True, "g-eval": False}
    for body in server.bodies:
        assert body["model"] == "mine"
        assert "About tea" in json.dumps(body) and "oolong" not in json.dumps(body)


def test_code_that_cannot_be_loaded_is_an_error_and_no_verdict(project, imported):
    test = {"providerOutput": "a", "assert": [{"type": "not-javascript", "value": "file://gone.js"}]}
    assert "there is no file `gone.js`" in imported({"tests": [test]}).stdout
    assert project.run(suite="evals/suite.yaml").code == 2


def test_code_that_forgets_to_return_is_pointed_out(imported):
    test = {"providerOutput": "a", "assert": [{"type": "javascript", "value": "const a = 1\na === 1"}]}
    assert "fails every output" in imported({"tests": [test]}).stdout


@pytest.mark.parametrize("grader", ["grader.js", "grader.py"])
def test_a_grader_in_code_decides_and_its_failure_is_an_error(project, imported, grader):
    """Each grader replies with the answer that it was given."""
    project.write(
        "grader.js", "module.exports = class { callApi = (p) => ({ output: JSON.parse(p).answer }) }"
    )
    project.write(
        "grader.py", "import json\ndef call_api(p, *_):\n    return {'output': json.loads(p)['answer']}"
    )
    replies = [
        ("llm-rubric", '{"pass": true}', "passed"),
        ("llm-rubric", '```json\n{"pass": false, "score": 1}\n```', "failed"),
        ("g-eval", '{"pass": true, "score": 0.6}', "failed"),
        ("not-g-eval", '{"score": 0.6}', "passed"),
        ("not-llm-rubric", "I cannot say.", "error"),
    ]
    tests = [
        {"providerOutput": reply, "assert": [{"type": kind, "value": "a"}]} for kind, reply, _ in replies
    ]
    assert imported({"defaultTest": {"options": {"provider": f"file://{grader}"}}, "tests": tests}).code == 0
    assert project.run(suite="evals/suite.yaml").statuses("own_checks") == [each[2] for each in replies]
