"""Rules, results and reports written briefly, for tests of what turns scores into decisions."""

import runpy

from evalspec.plan import Threshold
from evalspec.results import RowResult, Rules, Score, ScorerRule
from support.project import REPOSITORY

simulation = runpy.run_path(str(REPOSITORY / "benchmarks" / "simulate.py"))
report_of = simulation["report_of"]

SKIP = Score("skipped", None, "")
BROKEN = Score("error", None, "the judge is down")
ABSENT = Score("failed", False, "no such argument", not_produced=True)

BOOLEAN = ScorerRule(type="expr", returns="boolean")
NUMBER = ScorerRule(type="expr", returns="number")


def rules(*thresholds, scorers=None, groups=None, repeats=1, trials=False):
    """Thresholds are dicts, and are about the scorer `s` unless they name another."""
    return Rules(
        scorers=scorers or {"s": BOOLEAN},
        groups=groups or {},
        thresholds=tuple(Threshold(**{"scorer": "s"} | each) for each in thresholds),
        repeats=repeats,
        trials=trials,
    )


def score(value):
    if isinstance(value, Score):
        return value
    if isinstance(value, bool):
        return Score("passed" if value else "failed", value, "" if value else "wrong")
    return Score("scored", value, "")


def results(rows, groups=None, labels=None, ids=None):
    """A row is a list of repeats, or one repeat. A repeat is a dict of scores, or the score of `s`."""
    found = []
    for index, row in enumerate(rows):
        for repeat, scores in enumerate(row if isinstance(row, list) else [row]):
            named = scores if isinstance(scores, dict) else {"s": scores}
            found.append(
                RowResult(
                    ids[index] if ids else f"r{index}",
                    repeat,
                    len(found),
                    {},
                    None,
                    {name: score(value) for name, value in named.items()},
                    groups=groups[index] if groups else (),
                    labels=labels and {"label": labels[index]},
                )
            )
    return found


def beside_a_pass(values):
    """Rows in which a second scorer, `other`, always passes: a row that every scorer skips is an error."""
    return [beside_a_pass(each) if isinstance(each, list) else {"s": each, "other": True} for each in values]
