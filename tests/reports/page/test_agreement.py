"""The terminal, the page and `compare` tell one story, whatever the suite."""

import random
import re

import pytest

from evalspec.compare import compare
from evalspec.reports.failures import Blame
from evalspec.reports.row_listing import Selection
from evalspec.reports.terminal import summary
from evalspec.reports.wording import row_name

SCORERS = {
    "a": {"type": "expr", "assert": "output.data.a == true"},
    "b": {"type": "expr", "assert": "output.data.b == true", "when": "row.team == 'x'"},
    "n": {"type": "expr", "value": "output.data.n + 0"},
}
LIMITS = [None, {"min": 0.2}, {"min": 0.8}, {"max": 0.2}, {"max": 0.8}, {"min": 0.3, "max": 0.6}]
# Clicks through the page's own filters, and reads what the table then lists.
LISTED = """() => {
  const listed = {};
  for (const scorer of document.querySelectorAll("#scorer option")) {
    scorer.selected = true;
    scorer.parentElement.dispatchEvent(new Event("change"));
    for (const status of document.querySelectorAll("#statuses button")) {
      if (["", "passed", "skipped", "edited"].includes(status.value)) continue;
      status.click();
      const names = [...document.querySelectorAll("#rows tbody th")];
      listed[`${scorer.value} ${status.value}`] = names.map((name) => name.textContent);
    }
  }
  return listed;
}"""


def random_runs(rng, report_of):
    trials, repeats = rng.choice([1, 1, 3]), rng.choice([1, 1, 2])
    thresholds = {}
    for _ in range(2):
        if not thresholds or rng.random() < 0.4:
            thresholds = {name: rng.choice(LIMITS) for name in SCORERS}
            thresholds = {name: limits for name, limits in thresholds.items() if limits} or {"a": LIMITS[1]}
        rows = [
            {"id": f"r{n}", "trial": trial, "team": "xy"[n % 2], "data": random_data(rng)}
            for n in range(6)
            for trial in range(trials)
        ]
        yield report_of(
            rng.sample(rows, len(rows)),
            SCORERS,
            target={"type": "recorded", "data": "row.data"},
            dataset={"type": "file", "path": "rows.jsonl"} | ({"trial": "trial"} if trials > 1 else {}),
            groups={
                "team": {"by": "row.team", "thresholds": rng.choice([{}, {"all_scorers": 0.5}, thresholds])}
            },
            thresholds=thresholds,
            run={"repeats": repeats},
        )


def random_data(rng):
    data = {"a": rng.random() < 0.5, "b": rng.random() < 0.5, "n": rng.choice([0, 0.1, 0.5, 0.7, 1])}
    return {name: value for name, value in data.items() if rng.random() < 0.93} | {"other": 1}


def ids(names):
    return {name.split()[0] for name in names}


@pytest.mark.parametrize("seed", range(12))
def test_what_failed_and_what_turned(report_of, show, seed):
    old, new = random_runs(random.Random(seed), report_of)

    alone = show(new).evaluate(LISTED)
    for scorer in ("", *SCORERS):
        rows = Selection([scorer] if scorer else []).rows(new, Blame(new))
        assert sorted(alone[f"{scorer} failed"]) == sorted(
            re.sub("[()]", "", row_name(row, new)) for row in rows
        )
    printed = re.findall("row     : (.*)", summary(new, report_path=None, colour=False, rows=100))
    assert sorted(alone[" failed"]) == sorted(re.sub("[()]", "", name) for name in printed)

    together = show(old, new).evaluate(LISTED)
    expected = {f"{name} {kind}": set() for name in SCORERS for kind in ("red", "green", "worse", "better")}
    for change in compare(old, new).scorers:
        if change.direction and change.scorer in SCORERS:
            kinds = ("worse", "better") if change.measure == "number" else ("red", "green")
            for kind, rows in zip(kinds, (change.worse, change.better), strict=True):
                expected[f"{change.scorer} {kind}"] = {row.id for row in rows}
    assert {key: ids(together.get(key, [])) for key in expected} == expected
