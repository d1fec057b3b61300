"""Each edit, and the effects of all its changes."""

import json
from pathlib import Path

import pytest
import yaml

from evalspec.diff import diff_since
from support.gated_repository import FILES, RECORDED, SUITE, append, move, put, remove, row, swap

ROWS = "data/rows.jsonl"
MORE = [json.loads(row(number)) for number in range(25, 30)]
MORE_AS_CSV = "".join(",".join(map(str, each)) + "\n" for each in [MORE[0], *(r.values() for r in MORE)])


def move_everything():
    Path("evals").mkdir()
    for name in {name.partition("/")[0] for name in FILES}:
        Path(name).rename(f"evals/{name}")


UNCHANGED = {
    "nothing": (),
    "reformatted and reordered": (put("suite.yaml", "# Note\n" + yaml.safe_dump(yaml.safe_load(SUITE))),),
    "moved into an extended file": (
        move("suite.yaml", "base.txt"),
        put("suite.yaml", "evalspec: 1\nextends: base.txt\n"),
    ),
    "respelt": (
        swap("kind: 0.85", "kind: [{min: 0.850, metric: mean}]"),
        swap("row.topic == params.topic", "(row['topic']==params.topic)"),
        swap("{{ row.expected }}", "{{row.expected}}"),
    ),
    "assertions reordered": (
        swap(
            "len(output.answer) < params.limit, len(output.answer) > 0",
            "len(output.answer) > 0 and len(output.answer) < params.limit",
        ),
    ),
    "prompt inlined": (swap("{file: judge.md}", json.dumps(FILES["judge.md"])), remove("judge.md")),
    "described": (swap("{type: equals,", "{type: equals, description: Right.,"), swap("leave.", "go.")),
    "group renamed": (swap("  refunds:", "  money:"),),
    "unused param": (swap("spare: 1", "spare: 2"),),
    "judge's key": (swap("model: big", "model: big, api_key: '{{ env.OTHER }}'"),),
    "comments in code": (
        swap("def check(row, output):", "# Why.\n\ndef check(row,  output,):", "checks.py"),
    ),
    "rows reordered": (
        swap(row(0), "", ROWS),
        append(ROWS, row(0)),
        put("coded.csv", "amount,text\n2,second\n1,first\n"),
    ),
    "rows in another format": (
        remove("data/rows-more.jsonl"),
        put("data/rows-more.csv", MORE_AS_CSV),
        swap('*.jsonl"', '*", columns: {hard: boolean}'),
    ),
    "column that nothing reads": (swap(row(7), row(7, note="other", extra=1), ROWS),),
    "recorded repeats renumbered": (swap("try: 2", "try: 7", "recorded.yaml"),),
}
NEUTRAL = {
    "agent's code": (swap("return 'x'", "return 'y'", "agent.py"),),
    "agent's version": (swap("version: a", "version: b"),),
    "agent's prompt": (swap('"{{ row.question }}"', '"Be brief. {{ row.question }}"'),),
    "agent's host and key": (swap(":9/ask", ":7/v2", "served.yaml"), swap("first", "second", "served.yaml")),
    "given an ungraded column": (swap("args: {", 'args: {hint: "{{ row.note }}", '),),
    "new rows": (append(ROWS, row(40)), append("coded.csv", "third,3\n")),
    "scorer renamed": (swap("rude:", "impolite:"),) * 2,
    "reported scorer added": (swap("scorers:", "scorers:\n  private: {type: no_pii}"),),
    "reported scorer edited": (swap('"a" in', '"b" in'),),
    "warning added": (swap("thresholds:", "thresholds:\n  shown: {min: 0.5, level: warn}"),),
    "pace": (swap("repeats: 3", "repeats: 3, timeout: 5, retries: 9, concurrency: 2"),),
    "suite renamed": (swap("name: support", "name: help"),),
    "suite's file renamed": (move("coded.yaml", "other.yml"),),
    "argument renamed": (swap("message:", "text:"), swap("message", "text", "agent.py")),
}
STRICTER = {
    "min raised": (swap("min: 0.9,", "min: 0.95,"),),
    "max lowered": (swap("max: 300", "max: 200"),),
    "harder metrics": (swap("pass^2", "pass^3"), swap("p95", "highest")),
    "threshold added": (swap("thresholds:", "thresholds:\n  shown: 0.5"),),
    "cutoff raised": (swap("{min: 0.8}", "{min: 0.9}"),),
    "assertion added": (swap("> 0]", "> 0, len(output.answer) != 3]"),),
    "more repeats": (swap("repeats: 3", "repeats: 5"),),
    "flawless scorer widened": (swap("row.hard and ", "", "shared/common.yaml"),),
    "flawless group widened": (swap("{right: 1.0, ", "{"), swap("min: 0.9,", "min: 1.0,")),
    "all_scorers gains a scorer": (swap("scorers:", "scorers:\n  private: {type: no_pii}", "recorded.yaml"),),
    "suite added": (put("new.yaml", RECORDED),),
}


@pytest.mark.parametrize("name", [*UNCHANGED, *NEUTRAL, *STRICTER])
def test_edit_passes(repository, name):
    for edit in (UNCHANGED | NEUTRAL | STRICTER)[name]:
        edit()
    changes = [change for suite in diff_since("main").suites for change in suite.changes]
    effects = {each.effect for each in changes}
    if name in STRICTER:
        assert effects - {"neutral"} == {"stricter"}, changes
    else:
        assert effects == ({"neutral"} if name in NEUTRAL else set()), changes


def test_a_move_needs_review_only_for_the_suite_that_loses_its_baseline(repository):
    move_everything()
    effects = {suite.name: [each.effect for each in suite.changes] for suite in diff_since("main").suites}
    assert effects == {
        "support": ["review"],
        **{name: ["neutral"] for name in ("coded", "recorded", "served")},
    }
