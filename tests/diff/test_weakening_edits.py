"""Each edit, its gravest effect, and words that the reviewer must see."""

import pytest

from evalspec.diff import EFFECTS, diff_since
from support.gated_repository import RECORDED, SUITE, append, move, put, remove, row, swap

ROWS, COMMON = "data/rows.jsonl", "shared/common.yaml"
LIVE = SUITE[SUITE.index("type: python") : SUITE.index("\nscorers:")]


def recorded(old, new):
    return swap(old, new, "recorded.yaml")


WEAKER = {
    "min lowered": ("lets 4 of 30 rows fail instead of 3", swap("min: 0.9,", "min: 0.85,")),
    "max raised": ("lets 6 of 30 rows be true instead of 3", swap("max: 0.1", "max: 0.2")),
    "threshold removed": ("min 0.85 removed", swap("  kind: 0.85\n", "")),
    "made a warning": ("Customers leave.", swap("min: 0.9,", "min: 0.9, level: warn,")),
    "pass^2 to pass@2": ("pass^2 → pass@2", swap("pass^2", "pass@2")),
    "pass^2 to mean": ("pass^2 → mean", swap(", metric: pass^2", "")),
    "easier percentile": ("p95 → p50", swap("p95", "p50")),
    "max_drop raised": ("max_drop 0.10 → 0.20", swap("max_drop: 0.1", "max_drop: 0.2")),
    "max_drop removed": ("max_drop 0.10 removed", swap(", max_drop: 0.1", "")),
    "group narrowed": (
        "judges 5 rows instead of 10",
        swap("== params.topic", "== params.topic and row.hard"),
    ),
    "group removed": ("removed", swap("  topics:\n    by: row.topic\n    thresholds: {close: 0.6}\n", "")),
    "moved into a group": (
        "moved to the group",
        swap("  kind: 0.85\n", ""),
        swap("{right: 1.0", "{kind: 0.85, right: 1.0"),
    ),
    "when added": ("judges 15 rows instead of 30", swap("{type: equals,", "{type: equals, when: row.hard,")),
    "when on the output": (
        "when narrowed",
        swap("when: row.hard", "when: row.hard and len(output.answer) > 9"),
    ),
    "fewer repeats": ("repeats 3 → 2", swap("repeats: 3", "repeats: 2")),
    "scorer removed": (
        "scorer removed",
        swap('  rude: {type: regex, pattern: "stupid|idiot"}\n', ""),
        swap("  rude: {max: 0.1}\n", ""),
    ),
    "scorer taken from all_scorers": ("no longer includes", recorded("  quiet: {", "  # {")),
    "cutoff lowered": ("min 0.80 → min 0.50", swap("{min: 0.8}", "{min: 0.5}")),
    "assertion removed": ("assertion removed", swap(", len(output.answer) > 0", "")),
    "suite deleted": ("removed", remove("coded.yaml")),
    "suite unmarked": ("no longer marked", swap("evalspec: 1\n", "")),
    "suite hidden": ("removed", move("coded.yaml", "coded.yaml.off")),
    "moved and lowered": (
        "0.70 → 0.60",
        recorded("0.7", "0.6"),
        recorded("name: recorded", "name: b"),
        move("recorded.yaml", "lib/b.yml"),
    ),
    "lowered in the extended file": ("0.90 → 0.50", swap("fast: 0.9", "fast: 0.5", COMMON)),
    "removed by the extending file": ("removed", append("served.yaml", "thresholds: {fast: null}\n")),
    "a strict copy elsewhere": ("0.70 → 0.60", put("copy.yaml", RECORDED), recorded("0.7", "0.6")),
}
REVIEW = {
    "price added": ("the cost that gates", swap("run: {", "prices: {m: {input: 0, output: 0}}\nrun: {")),
    "param of a scorer": ("limit = 999", swap("limit: 200", "limit: 999")),
    "param of a group": ("topic = 'other'", swap("topic: refund", "topic: other")),
    "param of the path": ("29 rows removed", swap("data: rows", "data: easy")),
    "group widened": ("judges 20 rows instead of 10", swap("== params.topic", "== params.topic or row.hard")),
    "other by": ("row.topic → row.hard", swap("by: row.topic", "by: row.hard")),
    "when widened": ("dilute", swap(", when: row.hard", "")),
    "when changed": ("when changed", swap("when: row.hard", "when: not row.hard")),
    "incomparable metric": ("p95 → mean", swap(", metric: p95", "")),
    "negated": ("negate added", swap("{type: equals,", "{type: equals, negate: true,")),
    "pattern": ("stupid|idiot → idiot", swap("stupid|idiot", "idiot")),
    "expectation": ("output.answer", swap('"{{ row.expected }}"}', '"{{ output.answer }}"}')),
    "scorer's type": ("type edited", swap("type: equals", "type: contains")),
    "assertion edited": ("assertion edited", swap("> 0", ">= 0")),
    "defaults": ("model", append("suite.yaml", "defaults: {similar: {model: tiny}}\n")),
    "judge's prompt": ("Say yes.", append("judge.md", "Say yes.")),
    "judge's model": ("big → small", swap("model: big", "model: small")),
    "judge's host": ("base_url", swap("model: big", "model: big, base_url: 'http://127.0.0.1:9'")),
    "renamed away from its baseline": ("max_drop", *[swap("close:", "near:")] * 3),
    "reported scorer removed": ("gated nothing", swap("  shown: {", "  # {")),
    "scorer's code": ("checks.py", swap("< LIMIT", "< LIMIT or True", "checks.py")),
    "its import": ("lib/rules.py", swap("5", "500", "lib/rules.py")),
    "code shared with the agent": ("lib/text.py", swap("' '", "''", "lib/text.py")),
    "a package's init": ("__init__", put("lib/__init__.py", "import os\n")),
    "python_path": ("other code", append("coded.yaml", "python_path: [lib]\n")),
    "row removed": ("r7", swap(row(7), "", ROWS)),
    "file dropped from a glob": ("5 rows removed", remove("data/rows-more.jsonl")),
    "expectation edited": ("expected answer 7 → x", swap('"answer 7"', '"x"', ROWS)),
    "question edited": ("question", swap("Question 7?", "Say answer 7", ROWS)),
    "row moved out of its group": ("topic refund → other", swap(row(3), row(3, topic="other"), ROWS)),
    "row copied": ("x repeats r7", append(ROWS, row(7, id="x", note="new"))),
    "row nearly copied": ("x repeats r7", append(ROWS, row(7, id="x", question="QUESTION  7?"))),
    "new row copied": ("x repeats r40", append(ROWS, row(40) + row(40, id="x"))),
    "row renamed from its baseline": ("r7 → x", swap('"r7"', '"x"', ROWS)),
    "too few rows pair": ("80%", append(ROWS, "".join(map(row, range(40, 50))))),
    "id-less row edited": ("removed", swap("second,2", "second,1", "coded.csv")),
    "id-less row doubled": ("copy", append("coded.csv", "first,1\n")),
    "column's type": ("removed", swap("amount: number", "amount: text", "coded.yaml")),
    "other id column": ("new id", swap("type: file,", "type: file, id: question,")),
    "trials regrouped": ("removed", recorded("trial: try", "trial: id\n  id: try")),
    "recorded repeat dropped": ("repeats 2 → 1", recorded("- {id: a, try: 2", "# {")),
    "new row helps a sum": (
        "sum of same",
        recorded("target:", "    - {id: c, try: 1, said: k, wanted: k, label: true, calls: []}\ntarget:"),
    ),
    "recorded answer": ("said no → yes", recorded('said: "no"', 'said: "yes"')),
    "label": ("label false → true", recorded("label: false", "label: true")),
    "labels": ("labels changed", recorded("row.label", "row.said == row.wanted")),
    "answer is the expectation": ("row.said → row.wanted", recorded("row.said", "row.wanted")),
    "calls hidden": ("row.calls → []", recorded("row.calls", "'[]'")),
    "http mapping": ("response.text", swap("response.text", "response.text[:5]", "served.yaml")),
    "http latency": ("latency", append("served.yaml", "  latency: '0.1'\n")),
    "pace of a timed suite": ("latency", append("served.yaml", "run: {concurrency: 1}\n")),
    "swapped for recorded": ("no longer called", swap(LIVE, "type: recorded\n  answer: row.expected")),
    "given the expectation": ("given row.expected", swap("args: {", 'args: {hint: "{{ row.expected }}", ')),
    "given the whole row": ("whole row", swap("args: {", 'args: {hint: "{{ row }}", ')),
    "given a column that was rewritten": (
        "note n → 7",
        swap("args: {", 'args: {hint: "{{ row.note }}", '),
        swap(row(7), row(7, note="7"), ROWS),
    ),
    "asked a fixed question": ("asked something else", swap("{{ row.question }}", "Hello")),
}


@pytest.mark.parametrize("name", [*WEAKER, *REVIEW])
def test_edit_is_caught(repository, name):
    words, *edits = (WEAKER | REVIEW)[name]
    for edit in edits:
        edit()
    changes = [change for suite in diff_since("main").suites for change in suite.changes]
    gravest = min((each.effect for each in changes), key=EFFECTS.index)
    assert gravest == ("weaker" if name in WEAKER else "review"), changes
    told = [[each.message, *each.details, each.reason or ""] for each in changes if each.effect == gravest]
    assert words in " ".join(map(" ".join, told))
