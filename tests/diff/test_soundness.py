"""Whenever one suite fails some outputs and another passes them, the edit between them is flagged."""

import copy
import random
from itertools import permutations

import pytest

from evalspec.compiler import check_suite
from evalspec.diff.side import Side
from evalspec.diff.suites import compare_suites
from evalspec.runtime import run

ASSERTIONS = ["output.data.a", "output.data.b", "output.data.n > params.bar", "output.data.rare"]
CONDITIONS = [None, "row.x", "row.y", "row.x and row.y", "row.k > params.bar", "row.x or row.y"]
WHENS = [
    *CONDITIONS,
    None,
    None,
    "output.data.rare",
    "row.x and output.data.rare",
    "output.data.rare and row.x",
]
SHARES = [0, 0.2, 0.4, 0.5, 0.6, 0.8, 1]
METRICS = ["mean", "mean", "sum", "lowest", "highest", "worst_row"]
BOOLEAN_METRICS = [*METRICS, "pass@2", "pass^2", "pass@3", "pass^3", "kappa"]


def rows(rng):
    def data(skill):
        made = {"a": rng.random() < skill, "b": rng.random() < skill, "n": rng.randint(0, 5)}
        return made | ({"rare": rng.random() < skill} if rng.random() < 0.85 else {})

    skill = rng.choice([0.2, 0.5, 0.8, 0.95])
    return [
        {
            "id": k,
            "try": trial,
            "k": k,
            "x": k % 2 == 0,
            "y": k % 3 < 2,
            "tags": ["p", "q"][: k % 3],
            "data": data(skill),
        }
        for k in range(6)
        for trial in range(3)
    ]


def scorer(rng):
    made = {"type": "expr", "when": rng.choice(WHENS), "negate": rng.random() < 0.3}
    if rng.random() < 0.6:
        return made | {"assert": rng.sample(ASSERTIONS, rng.randint(1, 2))}
    return made | {"value": "output.data.n", "cutoff": {rng.choice(["min", "max"]): rng.randint(1, 4)}}


def threshold(rng, name):
    metric = rng.choice([*METRICS, "p25", "p50", "p90"] if name == "number" else BOOLEAN_METRICS)
    scale = (5 if name == "number" else 1) * (10 if metric == "sum" else 1)
    made = {"metric": metric, rng.choice(["min", "min", "max"]): rng.choice(SHARES) * scale}
    return made | {"labels": rng.choice(["row.x", "row.y"]) if metric == "kappa" else None}


def first_suite(rng):
    name = rng.choice(["one", "one", "number", "all_scorers"])
    gate = {name: threshold(rng, name)}
    grouped = rng.random() < 0.4
    return {
        "params": {"bar": 2},
        "scorers": {
            "one": scorer(rng),
            "two": scorer(rng),
            "number": {"type": "expr", "value": "output.data.n"},
        },
        "thresholds": {} if grouped else gate,
        "groups": {"g": {"where": rng.choice(CONDITIONS[1:]), "thresholds": gate if grouped else {}}},
    }


def edit(rng, suite):
    suite = copy.deepcopy(suite)
    group, scorers = suite["groups"]["g"], suite["scorers"]
    section, other = sorted([suite["thresholds"], group["thresholds"]], key=len, reverse=True)
    name = rng.choice(list(section))
    gate, fresh, one = section[name], threshold(rng, name), scorers["one"]
    match rng.randrange(15):
        case 0 | 1:
            gate.update(metric=fresh["metric"], labels=fresh["labels"])
        case 2:
            gate["min" if "min" in gate else "max"] = fresh.get("min", fresh.get("max"))
        case 3:
            other[name] = section.pop(name)
        case 4:
            other[name], gate["level"] = fresh, rng.choice(["warn", "error"])
        case 5:
            group["where"] = rng.choice(CONDITIONS[1:])
        case 6:
            group["by"] = rng.choice([None, "row.x", "row.tags"])
        case 7 | 8:
            rng.choice([one, one, scorers["number"]])["when"] = rng.choice(WHENS)
        case 9:
            one["negate"] = not one["negate"]
        case 10 | 11 if "assert" in one:
            one["assert"] = list({*one["assert"]} ^ {rng.choice(ASSERTIONS)})
            one["assert"] = rng.sample(sorted(one["assert"]), len(one["assert"]))
        case 10 | 11:
            one["cutoff"] = {next(iter(one["cutoff"])): rng.randint(1, 4)}
        case 12 | 13:
            if scorers.pop(which := rng.choice(["two", "three"]), None) is None:
                scorers[which] = scorer(rng)
        case 14:
            suite["params"]["bar"] = rng.randint(0, 4)
    return suite


def without_blanks(value):
    if not isinstance(value, dict):
        return value
    return {key: without_blanks(each) for key, each in value.items() if each is not None}


@pytest.mark.parametrize("seed", range(60))
def test_an_edit_that_turns_failed_into_passed_is_never_harmless(project, seed):
    rng = random.Random(seed)
    compared = 0
    while not compared:
        datasets = [rows(rng) for _ in range(3)]
        family = [first_suite(rng)]
        for _ in range(9):
            family.append(edit(rng, rng.choice(family)))
        judged = [each for suite in family if (each := judge(project, suite, datasets))]
        for (old, before, was), (new, after, now) in permutations(judged, 2):
            if ("failed", "passed") in zip(before, after, strict=True):
                compared += 1
                effects = {change.effect for change in compare_suites(old, new).changes}
                assert effects & {"weaker", "review"}, (was, now)


def judge(project, suite, datasets):
    """The suite as one side of a diff, and its verdict on each set of outputs."""
    verdicts = []
    for number, dataset in enumerate(datasets):
        project.write(f"{number}.jsonl", dataset)
        fixed = {
            "evalspec": 1,
            "dataset": {"type": "file", "path": f"{number}.jsonl", "trial": "try"},
            "target": {"type": "recorded", "data": "row.data"},
        }
        compilation = check_suite(project.write("suite.yaml", fixed | without_blanks(suite)))
        if compilation.plan is None:
            return None
        verdicts.append(run(compilation.plan).verdict)
    return Side(compilation, project.folder), verdicts, suite
