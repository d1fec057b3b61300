"""A mistake in a row must not make the row skip the check that it would fail."""

import random

import pytest
from rapidfuzz.distance import OSA

from evalspec.datasets.misspellings import is_misspelling

SAID = {"type": "expr", "assert": "len(output.answer) > 0"}
GOOD = {"type": "expr", "assert": 'output.answer == "good"'}
BAN = {"type": "contains", "expected": "{{ row.banned }}", "negate": True, "when": "has(row.banned)"}


def refusal(project):
    run = project.run(report="refused.json")
    assert (run.code, run.report) == (2, None), run.text
    return run.text


def teams(project, other, scorer, **more):
    rows = [
        {"id": "a", "team": "billing", "tags": ["billing"], "meta": {"team": "billing"}, "answer": "good"},
        {"id": "b", "team": other, "tags": [other], "meta": {"team": other}, "answer": "bad"},
    ]
    project.suite(rows, {"ok": scorer, "said": SAID}, params={"team": "billing"}, **more)


@pytest.mark.parametrize(
    ("when", "other"),
    [
        ('row.team == "billing"', "Billing"),
        ('row.team == "billing"', "billing "),
        ('"billing" == row["team"]', "billing\xa0"),
        ("row.team == params.team", "\u200bBILLING"),
        ('row.team in ["billing", "sales team"]', "sales  team"),
        ('not (row.team != "billing")', "ｂｉｌｌｉｎｇ"),
        ('"billing" in row.tags', "Billing"),
        ('any(tag == "billing" for tag in row.tags)', "Billing"),
        ('get(row.meta, "team") == "billing" and len(output.answer) > 0', "Billing"),
        ('lower(row.team) == "billing"', "Billing "),
        ('starts_with(row.team, "billing")', "Billing"),
    ],
)
def test_a_label_that_differs_only_in_case_or_spacing_is_refused(project, when, other):
    teams(project, other, GOOD | {"when": when})
    text = refusal(project)
    assert "error[near-miss]: on row `b` (rows.jsonl:2)" in text
    assert "lower(trim(…))" in text


def test_so_it_is_in_a_group_in_an_assertion_and_on_the_command_line(project):
    groups = {"billing": {"where": 'row.team == "billing"', "thresholds": {"ok": 1.0}}}
    teams(project, "Billing", GOOD, thresholds={}, groups=groups)
    assert "near-miss" in refusal(project)
    teams(project, "Billing", {"type": "expr", "assert": 'row.team != "billing" or output.answer == "good"'})
    assert "near-miss" in refusal(project)
    teams(project, "Billing", GOOD)
    run = project.run("--where", 'row.team == "billing"')
    assert run.code == 2
    assert "--where: on row `b`" in run.text


@pytest.mark.parametrize(
    ("when", "other", "code"),
    [
        ('lower(trim(row.team)) == "billing"', "Billing ", 1),
        ('row.team in ["billing", "Billing"]', "Billing", 1),
        ('"billing" in row.team', "billing ", 1),
        ('row.team == "billing" and row.team != "Billing"', "Billing", 0),
        ('row.team == "billing"', "sales", 0),
        ('row.team == "billing"', "billing-eu", 0),
    ],
)
def test_the_remedies_work_and_other_labels_are_no_mistake(project, when, other, code):
    teams(project, other, GOOD | {"when": when})
    assert project.run().code == code


def bans(project, second, scorer=BAN, **dataset):
    rows = [{"id": "a", "banned": "x", "answer": "good"}, {"id": "b", "answer": "secret"} | second]
    project.suite(
        rows, {"ok": scorer, "said": SAID}, dataset={"type": "file", "path": "rows.jsonl"} | dataset
    )


@pytest.mark.parametrize("name", ["baned", "bannned", "bnaned", "Banned", "banned "])
def test_a_misspelt_column_is_refused_until_it_is_declared(project, name):
    bans(project, {name: "secret"})
    text = refusal(project)
    assert f"rows.jsonl:2:1: error[near-miss]: the row `b` has `{name}`, which nothing reads" in text
    bans(project, {name: "secret"}, columns={name: "text"})
    assert project.run().code == 0


def test_a_misspelt_field_an_inline_row_and_a_second_csv_column_are_refused(project):
    nested = BAN | {"expected": "{{ row.rules.banned }}", "when": "has(row.rules.banned)"}
    rows = [{"rules": {"banned": "x"}, "answer": "good"}, {"rules": {"baned": "bad"}, "answer": "bad"}]
    project.suite(rows, {"ok": nested})
    assert "has `rules.baned`, which nothing reads, and lacks `rules.banned`" in refusal(project)

    rows = [{"banned": "x", "answer": "good"}, {"baned": "bad", "answer": "bad"}]
    project.suite([], {"ok": BAN}, dataset={"type": "inline", "rows": rows})
    assert "suite.yaml:1:" in refusal(project)

    project.write("rows.csv", "answer,banned,baned\ngood,x,\nbad,,bad\n")
    project.suite(
        [], {"ok": BAN | {"when": 'row.banned != ""'}}, dataset={"type": "file", "path": "rows.csv"}
    )
    assert "rows.csv:3:1: error[near-miss]" in refusal(project)


def test_a_judge_does_not_go_without_its_reference_for_a_spelling(project):
    judge = {"type": "judge", "model": "m", "rubric": "It is right.", "base_url": "http://127.0.0.1:9"}
    project.suite([{"Expected Output": "4", "answer": "5"}], {"ok": judge})
    assert "lacks `expected_output`" in project.evalspec("validate").text


@pytest.mark.parametrize(
    "second", [{"banned2": "y"}, {"banner": "y", "banned": "z"}, {"baned": None}, {"notes": "y"}]
)
def test_other_columns_are_no_mistake(project, second):
    bans(project, second)
    assert project.run().code == 0


def test_a_misspelling_is_one_edit():
    chance = random.Random(1)
    for _ in range(5000):
        one, other = ("".join(chance.choices("ab", k=chance.randint(4, 6))) for _ in range(2))
        assert is_misspelling(one, other) == (OSA.distance(one, other) <= 1), (one, other)


def lists(project, cell, column="list"):
    project.write("rows.csv", 'answer,banned\nHave a free upgrade,"{}"\n'.format(cell.replace('"', '""')))
    project.suite(
        [], {"ok": BAN}, dataset={"type": "file", "path": "rows.csv", "columns": {"banned": column}}
    )


@pytest.mark.parametrize("mark", [";", "|", "\n", "\t", "、"])
def test_a_list_with_two_kinds_of_separator_is_refused_until_one_is_named(project, mark):
    lists(project, f"Sorry, no{mark} free upgrade")
    text = refusal(project)
    assert "could be split in several ways" in text
    assert "{type: list, separator: " in text
    lists(project, f"Sorry, no{mark} free upgrade", {"type": "list", "separator": mark})
    assert project.run().code == 1


@pytest.mark.parametrize(
    "cell", ["['no', 'free upgrade']", "[\"it's\", 'free upgrade']", "it's, free upgrade"]
)
def test_a_list_as_python_prints_it_is_read(project, cell):
    lists(project, cell)
    assert project.run().code == 1


@pytest.mark.parametrize(
    "cell", ["['no' 'free upgrade']", "'no', 'free upgrade'", "('free upgrade',)", "{'no', 'free upgrade'}"]
)
def test_what_only_looks_like_such_a_list_is_refused(project, cell):
    lists(project, cell)
    assert "rows.csv:2:1: error[dataset]" in refusal(project)


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_nan_is_null_in_a_column_that_nothing_reads(project, name):
    row = '{"answer": "good", "note": "a NaN", "cost": NaN, "more": [{"x": -Infinity}], "banned": %s}'
    wrap = "[{}]" if name == "rows.json" else "{}"
    project.suite([], {"ok": BAN}, dataset={"type": "file", "path": name})
    project.write(name, wrap.format(row % '"x"').encode())
    run = project.run()
    assert run.code == 0
    assert '"a NaN"' in (project.folder / "report.json").read_text()
    project.write(name, wrap.format(row % "NaN").encode())
    assert f"{name}:1:1: error[dataset]: the column `banned` holds NaN" in refusal(project)


@pytest.mark.parametrize(
    ("name", "content"), [("b.yaml", "- nope\n- secret\n"), ("b.json", ["nope", "secret"])]
)
def test_a_list_in_a_file_is_a_list(project, name, content):
    project.write(name, content)
    bans(project, {}, {"type": "contains", "expected": {"file": name}, "negate": True})
    assert project.run().statuses("ok") == ["passed", "failed"]
    project.write(name, {"banned": ["secret"]})
    assert f"`{name}` holds no list" in refusal(project)


ALLOWED = {"type": "expr", "assert": "output.answer in row.banned"}


@pytest.mark.parametrize(
    ("scorer", "cell"),
    [(ALLOWED, "A10, A11"), (ALLOWED, '["A10"]'), (BAN, "no refund, A1"), (BAN, "100,200x,A1")],
)
def test_a_list_that_is_not_declared_is_refused(project, scorer, cell):
    rows = [{"answer": "A1", "banned": cell}]
    project.suite(rows, {"ok": scorer})
    assert "looks like a list" in refusal(project)
    for declared, code in (("list", 1), ("text", 0)):
        dataset = {"type": "file", "path": "rows.jsonl", "columns": {"banned": declared}}
        project.suite(rows, {"ok": scorer}, dataset=dataset)
        assert project.run().code == code


@pytest.mark.parametrize(
    ("scorer", "cells"),
    [(ALLOWED, ["Hi, A1", "Where is A1"]), (BAN, ["Sorry, no."]), (BAN, ["$1,000", "1,000,000 euros"])],
)
def test_prose_and_numbers_are_no_lists(project, scorer, cells):
    project.suite([{"answer": "A1", "banned": cell} for cell in cells], {"ok": scorer})
    assert project.run().code == 0
