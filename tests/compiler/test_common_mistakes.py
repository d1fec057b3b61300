"""Suites that YAML and the schema accept, and that would not do what they seem to say."""

import pytest

from evalspec.compiler import check_suite, compile_suite
from evalspec.runtime import run

CONTAINS = "scorers:\n  ok:\n    type: contains\n    negate: true\n    expected: "
JUDGE = "scorers:\n  ok:\n    type: judge\n    model: m\n    rubric: "
HTTP = "target:\n  type: http\n  answer: response.a\n  url: "
CALLS = "target: {answer: null, messages: row.q}\nscorers:\n  ok: {type: tool_calls, "
ORQ = "scorers:\n  ok:\n    type: orq_evaluator\n    key: k\n    create: {prompt: p, model: m, output_type: "
BLOCK = """'{"q": "{% if row.q %}{{ row.q }}{% endif %}"}'"""


@pytest.mark.parametrize(
    ("lines", "code", "words"),
    [
        (CONTAINS + "'{row.q}'", "bare-path", "`{{ row.q }}`"),
        (CONTAINS + "${row.q}", "bare-path", "`{{ row.q }}`"),
        (CONTAINS + "'{{ row.id }} { row.q }}'", "bare-path", "`{{ row.q }}`"),
        (CONTAINS + "Asked {q}", "bare-path", "`{{ row.q }}`"),
        (CONTAINS + "{row.q}", "quoting", "a key with no value"),
        (CONTAINS + "“{{ row.q }}”", "quoting", "'{{ row.q }}'"),
        (CONTAINS + "order #A12", "quoting", "'order #A12'"),
        (CONTAINS + "*Paris*", "quoting", "'*Paris*'"),
        (CONTAINS + "\n      - a\n        - b", "quoting", "line up the dashes"),
        ("scorers:\n  ok:\n    type: regex\n    pattern: order #\\d+", "quoting", r"'order #\d+'"),
        ("scorers: {ok: {type: contains, expected: Paris, France, EU}}", "quoting", "'Paris, France, EU'"),
        ("scorers:\n  ok:\n    assert: |\n      - row.price > 0\n      - row.price < 3", "quoting", "minus"),
        ("thresholds: {ok: {min: 0,9}}", "quoting", "no comma"),
        ("thresholds:\n  ok: >= 0.9", "quoting", "`>`"),
        ("thresholds: {ok: '>= 0.9'}", "type", "write 0.9"),
        ("thresholds: {ok: '<= 0.1'}", "type", "{max: 0.1}"),
        ("run: {timeout: 30s}", "type", "write 30"),
        (CONTAINS + "'{{ row.q.split() }}'", "syntax", "`dataset.columns`"),
        ("params:\n  a: 1\n\xa0\xa0b: 2", "quoting", "no-break space"),
        ("params: {url: '{{ env.URL }}'}", "template", "never filled in"),
        ("dataset: {type: jsonl, path: rows.jsonl}", "unknown-type", "Did you mean `file`?"),
        ("dataset: {path: .}", "missing-file", "a folder"),
        ("dataset: {path: a\\rows.jsonl}", "missing-file", "with `/`"),
        (JUDGE + "rubric.md", "bare-path", "{file: NAME}"),
        (JUDGE + "Is {{ output.answer }} kind?", "not-visible", "write a `prompt`"),
        ("target: {type: openai, model: m, input: hi, system: a/b.txt}", "bare-path", "{file: NAME}"),
        (CALLS + "expected: []}", "cannot-fail", "allow_extra: false"),
        (CALLS + "forbidden: [], order: exact, allow_extra: true}", "cannot-fail", "allow_extra: false"),
        ("scorers: {ok: {type: number, expected: seven}}", "type", "not one number"),
        ("scorers: {ok: {type: number, expected: 5-7}}", "type", "tolerance"),
        ("scorers: {ok: {type: number, expected: row.price}}", "bare-path", "plain text"),
        ("scorers: {ok: {type: json, schema: {$ref: 'http://127.0.0.1/a'}}}", "json-schema", "$defs"),
        ("scorers: {ok: {type: json, schema: {items: {$ref: '#/$defs/a'}}}}", "json-schema", "$defs"),
        ("scorers: {ok: {type: json, schema: {$schema: 'http://['}}}", "json-schema", "no URL"),
        ("scorers: {ok: {type: json, schema: {pattern: 'a{99999999999}'}}}", "json-schema", "too large"),
        ("scorers: {ok: {type: json, schema: {items: {require: [a]}}}}", "json-schema", "`required`"),
        ("scorers: {ok: {type: json, schema: {name: string, age: number}}}", "json-schema", "properties"),
        ("scorers: {ok: {type: json, schema: {type: object, a: {type: string}}}}", "json-schema", "`a`"),
        ("scorers: {ok: {type: regex, pattern: [a-z]}}", "type", "'[a-z]'"),
        ("scorers: {ok: {type: similar, expected: a, cutoff: 0.8}}", "type", "{min: 0.8}"),
        ("scorers: {ok: null, other: {type: json}}", "unknown-scorer", "`ok: null`"),
        ("target: {type: orq_agent, agent: shop@2.0.0, input: hi}", "value", "`version`"),
        (ORQ + "number}", "conflict", "`returns: number`"),
        (ORQ + "categorical}", "conflict", "`choices`"),
        (ORQ + "boolean}\n    returns: number", "conflict", "`output_type`"),
        (ORQ + "boolean}\n    range: {min: 0, max: 5}", "conflict", "`output_type`"),
        (ORQ + "number}\n    choices: {a: 1, b: 0}", "conflict", "`categorical`"),
        (HTTP + "http://{{ row.id }}.localhost/", "row", "host"),
        (HTTP + f"http://localhost/\n  body: {BLOCK}", "template", "cannot be escaped"),
        (HTTP + "http://localhost/\n  body: '{{ row.q | int }}'", "row", "not a number"),
    ],
)
def test_a_slip_gets_one_diagnostic(edit, lines, code, words):
    [found] = check_suite(edit(lines)).diagnostics
    assert found.code == code
    assert words.lower() in f"{found.message} {found.fix}".lower()


@pytest.mark.parametrize(
    "lines",
    [
        CONTAINS + r"'\boxed{answer} { q } {other} a{2}'",
        CONTAINS + "'{% raw %}{q} {row.q}{% endraw %}'",
        "scorers: {ok: {type: json, schema: {properties: {require: {nullable: true, example: {type: a}}}}}}",
        CONTAINS + "Paris #the capital",
        CONTAINS + "Paris # 1 of 2",
        CALLS + "expected: [], allow_extra: false}",
        CALLS + "expected: [], order: exact}",
        CALLS + "expected: [], forbidden: [a]}",
        "scorers: {ok: {type: number, expected: '$1,250.50'}}",
        "scorers: {ok: {type: json, schema: {items: {$ref: '#/$defs/a'}, $defs: {a: {const: {$ref: x}}}}}}",
        ORQ + "boolean}",
        ORQ + "number}\n    returns: number",
        ORQ + "number}\n    range: {min: 0, max: 5}",
        ORQ + "categorical}\n    choices: {a: 1, b: 0}",
        HTTP + "'{{ env.BASE }}{{ row.id }}'",
        HTTP + "http://{{ env.HOST }}/{{ row.id }}",
        HTTP + f"http://localhost/\n  headers: {{Content-Type: text/plain}}\n  body: {BLOCK}",
        HTTP + "http://localhost/\n  body: {q: '{% if row.q %}x{% endif %}'}",
    ],
)
def test_what_only_looks_like_a_slip_is_valid(codes_of, lines):
    assert codes_of(lines) == []


@pytest.mark.parametrize(
    "option",
    [
        "contains\n    expected: {file: word.txt}",
        "contains\n    expected: >\n      {{ row.answer }}\n",
        "regex\n    pattern: |\n      hi|bye\n",
    ],
)
def test_the_line_break_that_ends_a_block_or_file_is_not_looked_for(project, edit, option):
    project.write("word.txt", "{{ row.answer }}\n")
    assert run(compile_suite(edit(f"scorers:\n  ok:\n    type: {option}"))).verdict == "passed"


def test_a_null_that_a_paid_target_needs_is_found_before_paying(project, codes_of):
    project.write("rows.jsonl", [{"q": "Hi"}, {"q": None}])
    assert codes_of("target: {type: openai, model: m, input: '{{ row.q }}'}") == ["row"]


def test_a_short_threshold_is_extended_as_its_long_form(plan_of):
    [threshold] = plan_of("thresholds: {ok: {reason: Why.}}").thresholds
    assert (threshold.min, threshold.reason) == (1, "Why.")


def test_only_a_written_null_removes_inherited_gates(project, edit):
    project.write("middle.yaml", "extends: base.yaml\ngroups: {g: {by: row.q, thresholds: {ok: 1}}}")
    assert compile_suite(edit("groups: null", "middle.yaml")).groups == {}
    assert [each.code for each in check_suite(edit("groups:\n  # h: 1", "middle.yaml")).diagnostics] == [
        "type"
    ]


def test_json_lines_are_not_taken_for_one_text(project):
    project.write("banned.jsonl", ["secret", "refund"])
    ban = {"type": "contains", "expected": {"file": "banned.jsonl"}, "negate": True}
    project.suite([{"answer": "secret"}], {"clean": ban})
    result = project.run()
    assert (result.code, "is JSON lines" in result.text) == (2, True)
