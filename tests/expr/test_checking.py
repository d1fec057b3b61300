import subprocess
import sys
from pathlib import Path

import pytest

from evalspec.language.expr import (
    ANY,
    BOOLEAN,
    NULL,
    NUMBER,
    TEXT,
    ListOf,
    Record,
    canonical,
    check,
    check_lets,
    conjuncts,
    infer_type,
    output_type,
)
from evalspec.language.expr.functions import FUNCTIONS
from support.scopes import NAMES, marked


@pytest.mark.parametrize(
    ("source", "code", "place", "words"),
    [
        ('lower(row.mesage) == "x"', "unknown-column", "mesage", "Did you mean `message`?"),
        ('row.order_id == "x"', "unknown-column", "order_id", 'Did you mean `row["order id"]`?'),
        ('params.verison == "1"', "unknown-param", "verison", "`version`"),
        ('"a" in output.answr', "unknown-field", "answr", "`answer`"),
        ("all(c.args.x for c in calls())", "unknown-field", "args", "arguments"),
        ("limit > 1", "unknown-name", "limit", "`row.limit`"),
        ("row.message == refund", "unknown-name", "refund", '"refund" in quotes'),
        ('env.KEY == "x"', "not-visible", "env", "secrets"),
        ("lne(row.allowed) > 0", "unknown-function", "lne", "`len`"),
        ("int(row.message) > 0", "unknown-function", "int", "number(x)"),
        ("matches(output.answer)", "arguments", "matches(output.answer)", "matches(text, pattern)"),
        ('matches(output.answer, "(a")', "regex", '"(a"', "missing )"),
        ("row.amount_text > 3", "type", "row.amount_text > 3", "columns: {amount_text: number}"),
        ("row.message == true", "type", "row.message == true", "columns: {message: boolean}"),
        ('row.limit == "100"', "type", 'row.limit == "100"', "Leave out the quotes"),
        ("row.vip == 1", "type", "row.vip == 1", "a boolean"),
        ("row.limit in row.codes", "type", "row.limit in row.codes", "the items of"),
        ("row.limit in output.answer", "type", "row.limit", "text(row.limit)"),
        ("row.codes == [40]", "type", "row.codes == [40]", "a list of numbers"),
        ('"" in output.answer', "type", '""', "blank"),
        ('calls("x")', "type", 'calls("x")', 'len(calls("x")) > 0'),
        ("all(m == 'x' for m in row.message)", "type", "row.message", "columns: {message: list}"),
        ("all(c.name for c in calls())", "type", "c.name for c in calls()", "a boolean"),
        ("row.allowed.length > 0", "type", "length", "len(x)"),
        ("has(output)", "type", "output", "output.answer"),
        ('"a" in output.answer.lower()', "syntax", "lower", "lower(output.answer)"),
        ('output.answer.startswith("a")', "syntax", "startswith", "starts_with"),
        ("row.vip && row.vip", "syntax", "&", "`and`"),
        ("row.vip || row.vip", "syntax", "|", "`or`"),
        ("!row.vip", "syntax", "!", "`not`"),
        ("row.limit = 1", "syntax", "=", "`==`"),
        ("row.limit === 1", "syntax", "=", "`==`"),
        ('row.message is "a"', "syntax", 'is "a"', "`==`"),
        ("row.message is defined", "syntax", "is defined", "`has(x)`"),
        ("row.message is not in row.allowed", "syntax", "in", "`not in`"),
        ("row.limit is True", "type", "row.limit is True", "a boolean"),
        ('row.message in {"a", "b"}', "syntax", ",", "Write a list"),
        ('output.answer.strip() == "a"', "syntax", "strip", "trim(output.answer)"),
        ('row.message == "a" or "b"', "type", '"b"', "each comparison in full"),
        (r'"\u2014" not in output.answer', "syntax", r'"\u2014"', "the character itself"),
        (r'"\r\n" not in output.answer', "syntax", r'"\r\n"', "stays as typed"),
        (r'not matches(output.answer, "\\bsorry\\b")', "regex", r'"\\bsorry\\b"', "doubled"),
        (r'not matches(output.answer, "a\\.com")', "regex", r'"a\\.com"', "doubled"),
        ('not matches(output.answer, "/sorry/i")', "regex", '"/sorry/i"', "(?i)"),
        ('"Sorry" not in lower(output.answer)', "type", '"Sorry"', "same case"),
        ('upper(output.answer) != "No"', "type", '"No"', "same case"),
        ('"{row.message}" not in output.answer', "syntax", '"{row.message}"', "Write `row.message`"),
        ('"refund" in output.tool_calls', "type", '"refund" in output.tool_calls', 'len(calls("refund"))'),
        ('row.vip, "no"', "syntax", ",", "no message"),
        ('(row.vip, "no")', "type", '(row.vip, "no")', "no message"),
        ("row.vip ? 1 : 2", "syntax", "?", "if condition else"),
        ("{{ row.limit }} > 1", "syntax", "{{ row.limit }}", "Leave the braces out"),
        ('"{{ row.message }}" in output.answer', "syntax", '"{{ row.message }}"', "Write `row.message`"),
        ('output.answer == "abc', "syntax", '"', "Close the quotes"),
        ("len(row.allowed", "syntax", "d", "missing `)`"),
        ("row.limit == 007", "syntax", "007", "in quotes"),
        ("", "syntax", "", "empty"),
    ],
)
def test_one_mistake_gives_one_message(source, code, place, words):
    found = marked(source, check(source, NAMES, expect=BOOLEAN))
    assert found[:2] == (code, place)
    assert words in found[2]


def test_every_mistake_is_reported_in_order():
    problems = check("row.a > 1 and nope(row.b)", NAMES).problems
    assert [problem.code for problem in problems] == ["unknown-column", "unknown-function", "unknown-column"]


@pytest.mark.parametrize(
    "source", ["len(calls()) > 0", "has(output.tool_calls)", 'get(output, "tool_calls", []) == []']
)
def test_the_output_must_be_visible_and_reported(source):
    assert marked(source, check(source, {"row": ANY}))[0] == "not-visible"
    assert marked(source, check(source, {"output": output_type(["tool_calls"])}))[0] == "unreported"


def test_reads_and_tools_include_those_of_the_lets_in_use():
    lets = check_lets({"n": "len(found)", "found": 'calls("refund")', "unused": "row.vip"}, NAMES)
    checked = check('n < row["limit"] + len(params)', NAMES, lets=lets)
    assert (lets["n"].type, checked.type, checked.tools) == (NUMBER, BOOLEAN, {"refund"})
    assert checked.reads == {("output", "tool_calls"), ("row", "limit"), ("params",)}


def test_lets_with_cycles_and_bad_names():
    sources = {"a": "b + 1", "b": "a + 1", "c": "a", "row": "1", "x": "[x for x in row.allowed]"}
    lets = check_lets(sources, NAMES)
    problems = {name: [each.code for each in let.problems] for name, let in lets.items() if let.problems}
    assert problems == {"b": ["let-cycle"], "row": ["let-name"]}
    assert "a → b → a" in lets["b"].problems[0].message


def test_a_type_covers_all_the_values():
    rows = [{"a": 1, "b": None, "c": []}] * 1500 + [{"a": "x", "b": 2.5, "c": ["t"], "d": None}]
    assert infer_type(iter(rows)) == Record({"a": ANY, "b": NUMBER, "c": ListOf(TEXT), "d": NULL})


def test_canonical_form_ignores_only_the_spelling():
    assert canonical("( row['a']=='x' )and\n True") == canonical('row.a == "x" and true')
    different = [
        "1",
        "true",
        '"1"',
        "a - (b - c)",
        "a - b - c",
        "(a < b) < c",
        "a < b < c",
        "-2 ** a",
        "(-2) ** a",
        r'"\n"',
        r'r"\n"',
    ]
    assert len(set(map(canonical, different))) == len(different)
    assert conjuncts("a and (b and (c or d))") == {"a", "b", canonical("c or d")}


def test_plain_paths_load_no_parser():
    program = (
        "import sys; from evalspec.language import expr, templates; scope = {'row': {'a': 'x'}};"
        "print(expr.compile_expression('row.a')(scope), templates.compile_template('<{{ row.a }}>')(scope),"
        "{'lark', 'jinja2', 'regex'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "x <x> set()\n"


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "expressions.md").read_text(encoding="utf-8")
    assert [each.usage for each in FUNCTIONS.values() if f"`{each.usage}`" not in manual] == []
