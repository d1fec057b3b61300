import json

import pytest

from evalspec.compiler import check_suite, compile_suite
from evalspec.errors import EvalspecError
from evalspec.runtime import run
from support.git import commit

SUITE = """
evalspec: 1
params: {model: large, tone: plain}
dataset: {type: inline, rows: [{id: a, question: Why?, wanted: Because.}]}
target:
  type: openai
  base_url: http://127.0.0.1:9/v1
  api_key: first-secret
  model: "{{ params.model }}"
  input: "{{ row.question }}"
scorers:
  right: {type: equals, expected: "{{ row.wanted }}"}
thresholds: {right: 0.9}
"""
VARIANTS = """variants:
  large: {}
  small: {params: {model: small}}
"""


def test_a_variant_is_laid_over_the_suite(project):
    project.write("suite.yaml", SUITE + VARIANTS + "  away: {target: {base_url: 'http://127.0.0.1:8/v1'}}\n")
    large, small, away = (compile_suite("suite.yaml", variant=name) for name in ("large", "small", "away"))
    assert [each.target.options["model"] for each in (large, small, away)] == ["large", "small", "large"]
    assert small.target.options["api_key"] == "first-secret"
    assert "first-secret" not in str(away)
    assert compile_suite("suite.yaml", {"model": "tiny"}, "small").target.options["model"] == "tiny"
    with pytest.raises(EvalspecError, match="Name one: `large`, `small` or `away`"):
        compile_suite("suite.yaml")
    with pytest.raises(EvalspecError, match="Did you mean `small`"):
        compile_suite("suite.yaml", variant="smal")


def test_the_python_api_runs_one_variant(project):
    scorers = {"same": {"type": "equals", "expected": "{{ params.wanted }}"}}
    project.suite([{"answer": "b"}], scorers, variants={each: {"params": {"wanted": each}} for each in "ab"})
    reports = [run(compile_suite("suite.yaml", variant=name)) for name in "ab"]
    assert [(each.variant, each.verdict) for each in reports] == [("a", "failed"), ("b", "passed")]


@pytest.mark.parametrize(
    ("child", "keeps_key"),
    [
        ("target: {model: other}", True),
        ("target: {base_url: 'http://127.0.0.1:8/v1'}", False),
        ("variants: {own: {target: {base_url: 'http://127.0.0.1:8/v1'}}}", False),
        ("variants: {own: {target: {model: other}}}", True),
    ],
)
def test_an_inherited_variants_key_stays_with_its_host(project, child, keeps_key):
    project.write("base.yaml", SUITE + "variants: {own: {target: {api_key: second-secret}}}")
    project.write("suite.yaml", f"evalspec: 1\nextends: base.yaml\n{child}")
    assert ("second-secret" in str(compile_suite("suite.yaml", variant="own"))) == keeps_key


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("typo: {params: {modle: x}}", "unknown-param", "Did you mean `model`?"),
        ("typo: {target: {modle: x}}", "unknown-key", "(variant `typo`)"),
        ("typo: {parms: {model: x}}", "unknown-key", "Did you mean `params`?"),
        ("typo: {target: {input: '{{ row.nothing }}'}}", "unknown-column", "(variant `typo`)"),
        ("easy: {thresholds: {right: 0.1}}", "unknown-key", "share one gate"),
        ("empty:", "type", "`empty: {}`"),
        ("odd: {params: 3}", "type", "params"),
        ("odd: {target: [3]}", "type", "target"),
    ],
)
def test_a_mistake_in_any_variant_is_found_at_its_line(project, line, code, words):
    project.write("suite.yaml", f"{SUITE}{VARIANTS}  {line}\n")
    checked = check_suite("suite.yaml")
    assert checked.plan is None
    assert any((each.line, each.code) == (16, code) and words in str(each) for each in checked.diagnostics)


def test_a_mistake_that_all_variants_share_is_one_problem(project):
    project.write("suite.yaml", SUITE.replace("right: 0.9", "rihgt: 0.9") + VARIANTS)
    result = project.evalspec("validate")
    assert (result.code, result.stdout.count("error["), "variant" in result.stdout) == (1, 1, False)


def test_plan_shows_what_differs_and_the_total(project):
    project.write("suite.yaml", SUITE + VARIANTS)
    text = project.evalspec("plan", "suite.yaml", "--matrix", "tone=warm,cold").stdout
    assert (text.count("scorer  :"), text.count("model: small")) == (1, 2)
    assert "4 runs make 4 calls" in text
    plans = json.loads(project.evalspec("plan", "suite.yaml", "--json").stdout)
    assert [each["variant"] for each in plans] == ["large", "small"]
    one = json.loads(project.evalspec("plan", "suite.yaml", "--json", "--variant", "small").stdout)
    assert one["params"]["model"] == "small"


LEAK = "target: {input: '{{ row.question }} {{ row.wanted }}'}"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (SUITE + VARIANTS, []),
        (SUITE + VARIANTS.replace("  large: {}\n", ""), [("weaker", "variant large", "removed")]),
        (SUITE + VARIANTS + "  tiny: {params: {model: tiny}}", [("stricter", "variant tiny", "added")]),
        (SUITE + VARIANTS.replace("small:", "mini:"), [("neutral", "variant mini", "was the variant small")]),
        (SUITE + VARIANTS.replace("l: small", "l: tiny"), [("neutral", "target", "(variant small)")]),
        (SUITE.replace("0.9", "0.5") + VARIANTS, [("weaker", "right", "0.5")]),
        (SUITE + VARIANTS.replace("small}", "small}, " + LEAK), [("review", "target", "(variant small)")]),
        (SUITE + VARIANTS + f"  sly: {{{LEAK}}}", [("review", "target", "(variant sly)")]),
        (SUITE, [("weaker", "variant small", "removed")]),
    ],
)
def test_diff_reviews_each_variant(project, new, expected):
    project.write("suite.yaml", SUITE + VARIANTS)
    commit(project.folder)
    project.write("suite.yaml", new)
    result = project.evalspec("diff", "--base", "HEAD", "--format", "json")
    changes = [change for suite in json.loads(result.stdout)["suites"] for change in suite["changes"]]
    assert result.code == any(effect in ("weaker", "review") for effect, _, _ in expected)
    assert bool(changes) == bool(expected)
    for effect, subject, words in expected:
        (change,) = [each for each in changes if each["effect"] == effect and subject in each["subject"]]
        assert words in change["message"]
        assert ("(variant" in change["message"]) == ("(variant" in words)


def test_diff_finds_the_code_of_a_later_variant_in_the_base(project):
    own = "  own: {target: {type: python, function: 'lib.agent:answer'}}\n"
    project.write("suite.yaml", SUITE + VARIANTS + own)
    project.write("lib/agent.py", "def answer(row): return 'x'")
    commit(project.folder)
    result = project.evalspec("diff", "--base", "HEAD", "--fail-on", "any")
    assert result.code == 0, result.text
