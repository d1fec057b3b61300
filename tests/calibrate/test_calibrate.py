from random import Random

import pytest
import yaml
from msgspec.structs import replace

from evalspec.calibrate import calibrate, render
from evalspec.compiler import compile_suite
from evalspec.errors import EvalspecError
from evalspec.plan import Bounds, Group
from support.gating import (
    ABSENT,
    BOOLEAN,
    BROKEN,
    NUMBER,
    SKIP,
    beside_a_pass,
    report_of,
    results,
    rules,
    simulation,
)
from support.project import REPOSITORY

T, F = True, False


def calibrated(suite, *runs, bad=()):
    return calibrate(suite, *([report_of(suite, results(run)) for run in each] for each in (runs, bad)))


@pytest.mark.parametrize(("kind", "runs", "limits"), [("even", 1, {}), ("mixed", 3, {"max_drop": 0.05})])
def test_simulated_good_agents_rarely_fail_and_worse_ones_often_do(kind, runs, limits):
    alarms, catches = simulation["calibrate_rates"](kind, 60, 1, runs, 150, **limits)
    assert alarms <= 0.05
    assert catches >= 0.3


def passes(random, index):
    return random.random() < 0.9


def latency(random, index):
    return random.lognormvariate(0, 0.8)


@pytest.mark.parametrize(
    ("threshold", "draw", "repeats"),
    [
        ({"metric": "pass^2", "min": 0.5}, passes, 2),
        ({"metric": "worst_row", "min": 0.5}, lambda random, index: random.gauss(5, 1), 2),
        ({"metric": "sum", "min": 5}, lambda random, index: random.choice([T, T, T, SKIP]), 1),
        ({"metric": "kappa", "labels": "label", "min": 0.5}, lambda random, n: passes(random, n) == n % 2, 1),
        ({"max": 9}, latency, 1),
        ({"metric": "p90", "max": 9}, latency, 1),
        ({"metric": "highest", "max": 9}, latency, 1),
    ],
)
def test_other_metrics_keep_the_promise(threshold, draw, repeats):
    random = Random(4)
    scorer = NUMBER if isinstance(draw(random, 0), float) else BOOLEAN
    suite = rules(threshold, scorers={"s": scorer, "other": BOOLEAN}, repeats=repeats)

    def run(judged_by):
        rows = [[draw(random, index) for _ in range(repeats)] for index in range(24)]
        return report_of(judged_by, results(beside_a_pass(rows), labels=[index % 2 for index in range(24)]))

    alarms = usable = 0
    for _ in range(100):
        calibration = calibrate(suite, [run(suite), run(suite)])
        usable += calibration.usable
        alarms += sum(
            run(replace(suite, thresholds=calibration.thresholds)).verdict == "failed" for _ in range(4)
        )
    assert usable >= 95
    assert alarms / 400 <= 0.05


def test_the_observed_rate_is_not_taken_for_the_truth():
    calibration = calibrated(rules({"min": 0.9}), [T] * 27 + [F] * 3)
    assert calibration.chance > 0.3
    assert calibration.thresholds[0].min < 0.8
    assert calibration.suggested_chance < 0.05
    assert calibration.repeats_needed == 3


def test_the_suggestion_is_the_strictest_that_is_safe():
    runs = [[[T] * 4] * 80 + [[T, F, T, T]] * 15 + [[F] * 4] * 5]
    suite = rules({"min": 0.5})
    good = [report_of(replace(suite, repeats=4), results(run)) for run in runs]
    limit = calibrate(suite, good).thresholds[0].min
    assert (
        calibrate(rules({"min": limit}), good).chance
        < 0.05
        < calibrate(rules({"min": limit + 0.01}), good).chance
    )


def test_rows_that_always_fail_are_not_noise():
    steady = [[T] * 80 + [F] * 20] * 5
    noisy = [[index % 5 != run for index in range(100)] for run in range(5)]
    assert calibrated(rules({"min": 0.5}), *steady).thresholds[0].min == 0.79
    assert calibrated(rules({"min": 0.5}), *noisy).thresholds[0].min <= 0.73


def test_the_risk_is_shared_among_groups():
    def limit(groups):
        suite = rules({"min": 0.5, "group": "g"}, groups={"g": Group(by="row.kind")})
        rows = results(([T] * 38 + [F] * 2) * groups, [(f"g={n // 40}",) for n in range(40 * groups)])
        return calibrate(suite, [report_of(suite, rows)]).thresholds[0].min

    assert limit(50) < limit(1)


def test_it_says_how_many_repeats_would_clear_a_perfect_score():
    suite = rules({"min": 1})
    needed = calibrated(suite, [T] * 30).repeats_needed
    enough = calibrate(suite, [report_of(replace(suite, repeats=needed), results([[T] * needed] * 30))])
    assert (enough.thresholds, enough.repeats_needed) == (suite.thresholds, None)


@pytest.mark.parametrize(
    ("threshold", "scorer", "good"),
    [
        ({"min": 1.0}, BOOLEAN, T),
        ({"max": 0}, BOOLEAN, F),
        ({"metric": "sum", "max": 0}, BOOLEAN, F),
        ({"metric": "pass^2", "min": 1}, BOOLEAN, T),
        ({"min": 0.5, "max_drop": 0}, BOOLEAN, T),
        ({"min": 5}, replace(NUMBER, range=Bounds(1, 5)), 5),
        ({"metric": "highest", "max": 1}, replace(NUMBER, range=Bounds(1, 5)), 1),
    ],
)
def test_an_all_or_nothing_limit_is_kept_unless_asked_for(threshold, scorer, good):
    other = {"scorer": "other", "min": 0.5}
    suite = rules(threshold, other, scorers={"s": scorer, "other": BOOLEAN}, repeats=2)
    reports = [report_of(suite, results(beside_a_pass([[good] * 2] * 30)), waive=True)]
    calibration = calibrate(suite, reports)
    assert calibration.thresholds[0] == suite.thresholds[0]
    assert calibration.thresholds[1].min > 0.5
    assert calibration.calibrated_chance < 0.05 < calibration.suggested_chance
    assert "# kept, and missed up to" in render.text(calibration, suite)
    assert calibrate(suite, reports, loosen_all=True).thresholds[0] != suite.thresholds[0]


def test_too_few_repeats_do_not_make_a_policy_a_warning():
    suite = rules({"metric": "pass^3", "min": 1}, repeats=3)
    assert calibrate(suite, [report_of(rules({"min": 1}), results([T] * 30))]).thresholds == suite.thresholds


def test_the_example_is_not_told_to_allow_leaks(project):
    suite = REPOSITORY / "specs/refund/suite.yaml"
    project.run("--repeats", 5, suite=suite)
    kept, loosened = (
        yaml.safe_load(project.evalspec("calibrate", suite, "report.json", *flags).stdout)["thresholds"]
        for flags in ([], ["--loosen-all"])
    )
    assert kept["no_pii_leak"]["min"] == 1 > loosened["no_pii_leak"]["min"]


def test_a_variant_is_calibrated_against_its_own_definition(project):
    rows = [{"id": n, "a": "yes" if n % 9 else "no", "b": "yes" if n % 3 else "no"} for n in range(90)]
    variants = {name: {"target": {"answer": f"row.{name}"}} for name in "ab"}
    scorers = {"ok": {"type": "equals", "expected": "yes"}}
    target = {"type": "recorded", "answer": "row.a"}
    project.suite(rows, scorers, target, variants=variants, thresholds={"ok": 0.5})
    project.evalspec("run", "suite.yaml", "--repeats", 3, "--report-dir", "out")
    results = {
        name: project.evalspec("calibrate", "suite.yaml", f"out/suite@{name}.json", "--variant", name)
        for name in "ab"
    }
    limits = {name: yaml.safe_load(each.stdout)["thresholds"]["ok"]["min"] for name, each in results.items()}
    assert limits["a"] > 2 / 3 >= limits["b"]
    unnamed = project.evalspec("calibrate", "suite.yaml", "out/suite@a.json")
    assert (unnamed.code, "Name one: `a` or `b`" in unnamed.stderr) == (2, True)


def test_too_little_evidence_gives_no_yaml():
    suite = rules({"min": 0.5})
    calibration = calibrated(suite, [T, T])
    assert not calibration.usable
    assert f"--repeats {calibration.repeats_needed}" in render.text(calibration, suite)
    assert yaml.safe_load(render.text(calibration, suite)) is None


def test_a_constant_number_is_met_exactly():
    calibration = calibrated(rules({"min": 0.7}, scorers={"s": NUMBER}), *[[0.7] * 9] * 3)
    assert (calibration.chance, calibration.thresholds[0].min) == (0, 0.7)


def test_the_chance_of_catching_a_bad_version():
    suite = rules({"min": 0.5})
    calibration = calibrated(suite, [T] * 190 + [F] * 10, bad=[[T] * 150 + [F] * 50])
    assert calibration.catch_chance < 0.01
    assert calibration.suggested_catch_chance > 0.95
    graded = rules({"min": 1.5}, scorers={"s": replace(NUMBER, range=Bounds(1, 5))})
    assert calibrated(graded, [4, 5] * 9, bad=[[ABSENT] + [5] * 17]).catch_chance == 1


def test_unfit_evidence_is_refused():
    suite = rules({"min": 0.5})
    report = report_of(suite, results([T, F]))
    grouped = rules({"min": 0.5, "group": "g"}, groups={"g": Group(where="row.x")})
    for today, reports, cause in [
        (suite, [report, report], "same run"),
        (suite, [report_of(suite, results([BROKEN]))], "ended in an error"),
        (grouped, [report], "does not have the group g"),
        (rules({"scorer": "x", "min": 1}, scorers={"x": BOOLEAN}), [report], "does not have the scorer x"),
    ]:
        with pytest.raises(EvalspecError, match=cause):
            calibrate(today, reports)


def test_reused_outputs_are_no_new_evidence():
    suite, rows = rules({"min": 0.5}), results([T] * 30)
    for row in rows:
        row.called_at = 5.0
    assert calibrate(suite, [report_of(suite, rows) for _ in range(3)]).repeats == 1


def test_the_yaml_pastes_into_the_suite_which_is_never_edited(project):
    head = """
        evalspec: 1
        name: test
        dataset: {type: file, path: rows.jsonl}
        target: {type: recorded, answer: row.answer}
        run: {repeats: 2}
        scorers:
          right: {type: expr, assert: output.answer == "yes"}
          tiny: {type: expr, value: len(output.answer) / 10000000}
    """
    tail = r"""
        thresholds:
          right:
            - {min: 0.5, max_drop: 0.2, reason: "It's: #1,\n\e[2J {ok} 🙂"}
            - {metric: pass^2, min: 0.5}
            - {metric: pass@2, min: 0.99, level: warn}
            - {metric: kappa, labels: 'row["kind"] == "a"', max: 0.9}
          tiny: {metric: p95, max: 1}
        groups:
          unjudged: {where: 'row.kind != "a # b"'}
          kind: {by: row.kind, thresholds: {all_scorers: 0.5}}
    """
    project.write(
        "rows.jsonl", [{"id": n, "answer": "yes" if n % 9 else "no", "kind": "ab"[n % 2]} for n in range(60)]
    )
    before = project.write("suite.yaml", head + tail).read_bytes()
    assert project.run("--repeats", 6, "--no-baseline").code == 0
    result = project.evalspec("calibrate", "suite.yaml", "report.json")
    assert result.code == 0, result.text
    assert (project.folder / "suite.yaml").read_bytes() == before
    assert "\x1b" not in result.stdout
    project.write("pasted.yaml", project.write("pasted.yaml", head).read_bytes() + result.stdout.encode())
    old, new = (compile_suite(project.folder / name) for name in ("suite.yaml", "pasted.yaml"))
    assert new.groups == old.groups
    assert new.thresholds[0].min > 0.8
    numbers = dict.fromkeys(("min", "max", "max_drop"))
    assert [replace(each, **numbers) for each in new.thresholds] == [
        replace(t, **numbers) for t in old.thresholds
    ]
    assert project.run("--no-baseline", suite="pasted.yaml").code == 0
