"""How often `compare` and calibrated thresholds raise a false alarm, and catch a 15-point drop.

    python benchmarks/simulate.py [--trials 1000]

Each trial draws a new agent, whose rows have their own chances of passing, and then runs of it.
Everything is seeded, and goes through `compare`, `calibrate` and `Tally`.
"""

import argparse
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from msgspec.structs import replace

from evalspec.calibrate import calibrate
from evalspec.compare import compare
from evalspec.gates import Tally
from evalspec.plan import Fingerprints, Threshold
from evalspec.results import DatasetInfo, Report, RowResult, Rules, Score, ScorerRule

SCORERS = ("first", "second", "third")
DROP = 0.15
SCORES = {True: Score("passed", True, ""), False: Score("failed", False, "")}
CLOCK = count()

# Every agent passes 90% of the time. They differ in how much of that is luck.
AGENTS = {
    "even": lambda random: 0.9,
    "mixed": lambda random: random.betavariate(0.9, 0.1),
}


def rules_for(repeats, **limits):
    return Rules(
        scorers={name: ScorerRule(type="expr", returns="boolean") for name in SCORERS},
        groups={},
        thresholds=tuple(Threshold(scorer=name, min=0.8, **limits) for name in SCORERS),
        repeats=repeats,
    )


def draw_agent(random, kind, rows):
    return [{name: AGENTS[kind](random) for name in SCORERS} for _ in range(rows)]


def worsened(agent):
    """Every row becomes less likely to pass the first scorer, whose mean falls by DROP."""
    mean = sum(row["first"] for row in agent) / len(agent)
    return [row | {"first": row["first"] * (1 - DROP / mean)} for row in agent]


def draw_results(random, agent, repeats):
    return [
        RowResult(
            str(index),
            repeat,
            index * repeats + repeat,
            {},
            None,
            {name: SCORES[random.random() < chance] for name, chance in row.items()},
        )
        for index, row in enumerate(agent)
        for repeat in range(repeats)
    ]


def report_of(rules, results, baseline=None, waive=False, **judging):
    tally = Tally(rules, baseline, waive=waive)
    for result in results:
        tally.add(result)
    judgement = tally.judge(**judging)
    now = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=next(CLOCK))
    return Report(
        format=1,
        suite="simulated",
        verdict=judgement.verdict,
        partial=judging.get("partial", False),
        gates=judgement.gates,
        errors=judgement.errors,
        summaries=judgement.summaries,
        uncalled_tools=judgement.uncalled_tools,
        rules=rules,
        params={},
        fingerprints=Fingerprints(plan="", dataset="", target="", scorers={}),
        dataset=DatasetInfo(source="simulated", rows=len(results)),
        evalspec_version="",
        started=now,
        ended=now,
        rows=results,
    )


def compare_rates(kind, rows, repeats, trials):
    """How often `compare` flags two runs of one agent, and how often it flags the drop."""
    random, rules = Random(f"compare {kind} {rows} {repeats}"), rules_for(repeats)
    alarms = catches = 0
    for _ in range(trials):
        agent = draw_agent(random, kind, rows)
        old, same, worse = (
            report_of(rules, draw_results(random, each, repeats)) for each in (agent, agent, worsened(agent))
        )
        alarms += compare(old, same).regressed
        catches += compare(old, worse).regressed
    return alarms / trials, catches / trials


def calibrate_rates(kind, rows, repeats, runs, trials, **limits):
    """How often thresholds calibrated on so many runs fail a fresh run, and how often they catch the drop."""
    random, rules = Random(f"calibrate {kind} {rows} {repeats} {runs}"), rules_for(repeats, **limits)
    alarms = catches = 0
    for _ in range(trials):
        agent = draw_agent(random, kind, rows)
        good = [report_of(rules, draw_results(random, agent, repeats), waive=True) for _ in range(runs)]
        calibrated = replace(rules, thresholds=calibrate(rules, good).thresholds)
        baseline = report_of(rules, draw_results(random, agent, repeats), waive=True) if limits else None
        same, worse = (
            report_of(calibrated, draw_results(random, each, repeats), baseline).verdict == "failed"
            for each in (agent, worsened(agent))
        )
        alarms += same
        catches += worse
    return alarms / trials, catches / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| Agent | Rows | Repeats | `compare` | Calibrated on 1 run | On 5 runs | With `max_drop` too |")
    print("|---" * 7 + "|")
    for kind in AGENTS:
        for rows, repeats in ((30, 1), (30, 5), (100, 1), (300, 1)):
            rates = [
                compare_rates(kind, rows, repeats, trials),
                calibrate_rates(kind, rows, repeats, 1, trials),
                calibrate_rates(kind, rows, repeats, 5, trials),
                calibrate_rates(kind, rows, repeats, 5, trials, max_drop=0.05),
            ]
            cells = " | ".join(f"{alarms:.1%} / {catches:.0%}" for alarms, catches in rates)
            print(f"| {kind} | {rows} | {repeats} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
