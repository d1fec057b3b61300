"""How often `--settle` gives a verdict that the full run would not, on suites that sit at their limits.

    python benchmarks/settling.py [--trials 1000] [--risk 0.01]

Each scenario is run with every gate exactly at its limit, and with one gate a single row short of it. A trial
is one shuffled order, through the run's own scheduler and gates. Only the agent and the clock are simulated.
"""

import argparse
import asyncio
import json
import selectors
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

from msgspec.structs import replace

from evalspec.compiler import compile_suite
from evalspec.datasets import RowReader
from evalspec.gates import Tally, rules_of
from evalspec.results import Score
from evalspec.runtime.early_stop import EarlyStop
from evalspec.runtime.journal.store import Store
from evalspec.runtime.scheduler import Scheduler
from evalspec.runtime.selection import Selection
from evalspec.runtime.stop import Stop

T, F, SKIP = (True,), (False,), (None,)
BOOLEAN = {"type": "expr", "assert": 'output.answer == "yes"'}
GRADED = {"type": "judge", "model": "m", "rubric": "It is good.", "range": {"min": 1, "max": 5}}


class Scenario(NamedTuple):
    threshold: dict
    rows: list[tuple]
    """The scores of each row's repeats, which meet the threshold exactly. None is a skipped score."""
    worse: tuple
    """What the first row scores when the suite is one row short."""
    scorer: dict = BOOLEAN
    concurrency: int = 8
    slowness: float = 1
    """How many times as long a bad score takes as a good one."""
    groups: int = 1
    scorers: int = 1
    trials: bool = False


PLAIN = Scenario({"min": 0.8}, [T] * 160 + [F] * 40, F)
THRICE = [T * 3] * 60 + [T * 2 + F] * 24 + [T + F * 2] * 12 + [F * 3] * 4
SOMETIMES = BOOLEAN | {"when": 'row.id != ""'}
SCENARIOS = {
    "One gate, 200 rows": PLAIN,
    "Failures 20 times as slow, 50 in flight": PLAIN._replace(slowness=20, concurrency=50),
    "Passes 20 times as slow, 50 in flight": PLAIN._replace(slowness=1 / 20, concurrency=50),
    "1,000 rows, slow failures": PLAIN._replace(rows=PLAIN.rows * 5, slowness=20, concurrency=50),
    "A `max`": Scenario({"max": 0.1}, [F] * 180 + [T] * 20, T, slowness=20),
    "3 repeats": Scenario({"min": 0.8}, THRICE, T * 2 + F, slowness=20),
    "`pass^2` of 3 repeats": Scenario({"metric": "pass^2", "min": 0.68}, THRICE, T * 2 + F, slowness=20),
    "`pass@3` of 3 recorded trials": Scenario({"metric": "pass@3", "min": 0.96}, THRICE, F * 3, trials=True),
    "Half of the scores skipped": Scenario({"min": 0.8}, [T] * 80 + [F] * 20 + [SKIP] * 100, F, SOMETIMES),
    "Scores from 1 to 5": Scenario({"min": 4}, [(5,)] * 100 + [(4,)] * 60 + [(2,), (1,)] * 20, (4,), GRADED),
    "4 groups of 50 rows": Scenario({"min": 0.8}, [T] * 40 + [F] * 10, F, slowness=20, groups=4),
    "3 scorers in 2 groups": Scenario({"min": 0.8}, [T] * 80 + [F] * 20, F, slowness=20, groups=2, scorers=3),
}


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to the next timer, so waiting is free and every trial repeats exactly."""

    def __init__(self):
        self.now = 0.0
        selector = selectors.SelectSelector()
        selector.select = self._skip
        super().__init__(selector)

    def time(self):
        return self.now

    def _skip(self, timeout):
        self.now += timeout or 0
        return []


class Agent:
    """Stands where the scheduler's row runner does. A row holds the scores that it will get."""

    suite = SimpleNamespace(watches_agent=False)

    def __init__(self, scenario, record):
        self._scenario, self._record = scenario, record

    async def answer(self, result):
        repeat = 0 if self._scenario.trials else result.repeat
        values = {name: repeats[repeat] for name, repeats in result.row["scores"].items()}
        is_bad = values["s0"] is ("max" in self._scenario.threshold)
        await asyncio.sleep(0.1 * (self._scenario.slowness if is_bad else 1))
        result.scores = {name: score_of(value) for name, value in values.items()} | {
            "ungated": score_of(True)
        }
        self._record(result)


def score_of(value):
    if isinstance(value, bool):
        return Score("passed" if value else "failed", value, "")
    return Score("skipped" if value is None else "scored", value, "")


def records_of(scenario, is_short):
    size, records = len(scenario.rows), []
    for group in range(scenario.groups):
        for number in range(size):
            # Each scorer fails other rows.
            scores = {
                f"s{each}": scenario.rows[(number + 37 * each) % size] for each in range(scenario.scorers)
            }
            if is_short and not records:
                scores["s0"] = scenario.worse
            records.append({"id": f"r{group}-{number}", "kind": group, "trial": 0, "scores": scores})
    if not scenario.trials:
        return records
    return [
        record | {"trial": trial, "scores": {"s0": [record["scores"]["s0"][trial]]}}
        for trial in range(len(scenario.rows[0]))
        for record in records
    ]


def plan_of(scenario, is_short, folder):
    names = [f"s{each}" for each in range(scenario.scorers)]
    dataset = {"type": "inline", "rows": records_of(scenario, is_short), "id": "id"}
    gates = {"thresholds": dict.fromkeys(names, scenario.threshold)}
    suite = {
        "evalspec": 1,
        "name": "settling",
        "dataset": dataset | ({"trial": "trial"} if scenario.trials else {}),
        "target": {"type": "recorded", "answer": "row.id"},
        # A row that every scorer skips would be an error.
        "scorers": dict.fromkeys(names, scenario.scorer) | {"ungated": BOOLEAN},
        "run": {"repeats": 1 if scenario.trials else len(scenario.rows[0])},
    }
    suite |= (
        gates if scenario.groups == 1 else {"thresholds": {}, "groups": {"kind": {"by": "row.kind"} | gates}}
    )
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return compile_suite(folder / "suite.yaml")


async def run(scenario, plan, store, risk):
    """The verdict. Without a risk, every row is run."""
    selection = Selection(plan, {}, lambda: RowReader(plan.dataset, Path(plan.folder), trusted=True))
    tally, stop = Tally(rules_of(plan)), Stop()
    early = risk and EarlyStop(plan, {"settle": True, "risk": risk}, selection, tally, store, stop)

    def record(result):
        tally.add(result)
        if early:
            early.take(result)

    slots = scenario.concurrency
    await Scheduler(Agent(scenario, record), stop, concurrency=slots, backlog=slots).run(early or selection)
    judgement = tally.judge(expected=early.expected, settled=early.settled) if early else tally.judge()
    return judgement.verdict


def simulate(scenario, is_short, trials, risk):
    """The share of the trials whose verdict was wrong."""
    with TemporaryDirectory() as scratch, asyncio.Runner(loop_factory=SkippingLoop) as runner:
        plan, store = plan_of(scenario, is_short, Path(scratch)), Store(Path(scratch), "settling", None)
        truth = runner.run(run(scenario, plan, store, None))
        assert truth == ("failed" if is_short else "passed")
        # The order is drawn from the target.
        plans = (replace(plan, target=replace(plan.target, params={"seed": seed})) for seed in range(trials))
        verdicts = [runner.run(run(scenario, each, store, risk)) for each in plans]
    assert "error" not in verdicts
    return mean(verdict != truth for verdict in verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--risk", type=float, default=0.01)
    options = parser.parse_args()
    print("| Suite | At the limit: wrongly failed | One row short: wrongly passed |\n|---|---|---|")
    for name, scenario in SCENARIOS.items():
        wrong = [simulate(scenario, is_short, options.trials, options.risk) for is_short in (False, True)]
        print(f"| {name} | {wrong[0]:.1%} | {wrong[1]:.1%} |", flush=True)


if __name__ == "__main__":
    main()
