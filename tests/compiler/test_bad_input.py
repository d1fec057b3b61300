"""Whatever a suite file holds, the compiler answers with a plan or with diagnostics."""

import copy
import json
import random

import msgspec
import pytest

from evalspec.compiler import check_suite
from evalspec.compiler.masking import masked_plan
from evalspec.datasets.yaml.composer import compose
from evalspec.datasets.yaml.nodes import to_value
from evalspec.plan import Plan
from evalspec.schemas import kind_schema, kinds

SUITE = """evalspec: 1
extends: base.yaml
params: {version: 1.10, rate: 0.50, tags: [a]}
python_path: [.]
dataset: {columns: {price: number}, id: id}
target:
  type: python
  function: agent.py:answer
  args: {message: "{{ row.q }}", version: '{{ params.version }}'}
defaults:
  judge: &shared {model: m, base_url: "https://one.test", api_key: "{{ env.KEY }}"}
scorers:
  e:
    type: expr
    let: {n: len(output.answer)}
    assert:
      - n > 0
      - >-
        row.price > params.rate
  j: {type: judge, prompt: {file: judge.md}, choices: {a: 0, b: 1}, cutoff: {min: 0.5}, when: row.price > 5}
thresholds:
  e: [{min: 0.9, max_drop: 0.1}, {metric: kappa, labels: row.price > 5, min: 0.1}]
groups:
  g: {where: row.price > 1, by: row.q, thresholds: {all_scorers: 0.5}}
run: {repeats: 2, rate_limit: 10/s, budget: {cost: 1}}
orq: {path: p}
"""
SNIPPETS = [
    *"{}[]:,\"'#&*!|>\\\n\t -\0é\u2028",
    "{{",
    "}}",
    ": ",
    "null",
    "*shared",
    "1e999",
    "\\b",
    "\\x",
    "  ",
]
VALUES = [
    *(None, True, 0, -1, 1.5, 10**40, "", " ", "x", "\0", "/", "a" * 300, "a.py:b", "*", "judge", "row.q"),
    *("{{ row.q }}", "{{ params.tags }}", "{{ params }}", "{{ none }}", "{{ 1 / 0 }}", "{{ env }}", "{{"),
    *([], [None], [[]], ["x", 1], [{}], {}, {"x": None}, {"type": []}, {"min": "x"}, {"type": "expr"}),
    *(
        {"file": "judge.md"},
        {"file": "."},
        {"file": 1},
        {"file": "{{ params.tags }}"},
        {"file": "rows.jsonl"},
    ),
]


@pytest.fixture
def check(project, edit):
    project.write("agent.py", "def answer(message, version): ...")
    project.write("judge.md", "{{ output.answer }}")

    def check_text(text):
        compilation = check_suite(project.write("suite.yaml", text.encode()))
        assert (compilation.plan is None) == bool(compilation.diagnostics), text
        assert all(str(each) and each.line > 0 and each.column > 0 for each in compilation.diagnostics)
        if compilation.plan:
            msgspec.json.decode(msgspec.json.encode(masked_plan(compilation.plan)), type=Plan)
        return compilation

    return check_text


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("seed", range(3))
def test_mangled_text(check, seed):
    assert check(SUITE).plan
    chance = random.Random(seed)
    for _ in range(100):
        text = SUITE
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(SNIPPETS) + text[at + chance.choice([0, 0, 1, 8]) :]
        check(text)


@pytest.mark.parametrize("seed", range(3))
def test_values_of_the_wrong_shape(check, seed):
    chance = random.Random(seed)

    def example(family):
        schema = kind_schema(family, chance.choice(kinds(family)))
        option = chance.choice(list(schema["properties"]))
        return copy.deepcopy(chance.choice(schema["examples"]) | {option: chance.choice(VALUES)})

    for _ in range(100):
        suite = to_value(compose(SUITE))
        if (family := chance.choice(["scorers", "targets", "datasets", None, None])) == "scorers":
            suite["scorers"]["e"] = example(family)
        elif family:
            suite[family[:-1]] = example(family)
        container, key = chance.choice(list(places(suite)))
        container[key] = copy.deepcopy(chance.choice(VALUES))
        check(json.dumps(suite, indent=1))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("evalspec: 1\n#" + "x" * 4_000_000, "unreadable-file"),
        ("evalspec: 1\nname: " + "[" * 10_000, "limit"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "limit"),
    ],
    ids=["size", "nesting", "aliases"],
)
def test_limits(check, text, code):
    assert [each.code for each in check(text).diagnostics] == [code]


def test_the_list_of_problems_ends(check):
    assert len(check("evalspec: 1\n" + "".join(f"key{n}: 1\n" for n in range(1000))).diagnostics) == 200
