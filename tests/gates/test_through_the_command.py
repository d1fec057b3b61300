import pytest

from support.project import REPOSITORY, needs_shared_data

RIGHT = {"right": {"type": "expr", "assert": 'output.answer == "yes"'}}


def answers(yes, no, **columns):
    return [{"answer": answer, **columns} for answer in ["yes"] * yes + ["no"] * no]


def numbered(rows):
    return [{"id": f"r{index}", **row} for index, row in enumerate(rows)]


def test_a_when_that_skips_every_row_of_a_gated_scorer(project):
    project.suite(
        numbered(answers(2, 0)), RIGHT | {"idle": RIGHT["right"] | {"when": 'output.answer == "x"'}}
    )
    result = project.run()
    assert result.code == 2
    assert "nothing to judge" in result.stdout


def test_errors_do_not_leave_the_denominator(project):
    project.write(
        "check.py", 'def check(row, output):\n    return {"yes": True, "no": False}[output["answer"]]'
    )
    rows = numbered([*answers(8, 1), {"answer": "?"}])
    project.suite(
        rows, {"right": {"type": "python", "function": "check.py:check"}}, thresholds={"right": 0.85}
    )
    result = project.run()
    assert (result.code, result.report["gates"][0]["value"]) == (2, None)
    assert "8 passed, 1 failed, 1 error" in result.stdout


def test_every_missed_threshold_is_listed_and_none_prints_as_met(project):
    scorers = dict.fromkeys(("first", "second", "third"), RIGHT["right"])
    project.suite(numbered(answers(26, 3)), scorers, thresholds=dict.fromkeys(scorers, 0.9))
    result = project.run()
    assert result.code == 1
    assert all(f"{name} 0.897 (threshold 0.90)" in result.stdout for name in scorers)


def test_a_good_total_does_not_hide_a_bad_group(project):
    rows = numbered(answers(18, 0, kind="easy") + answers(1, 1, kind="hard"))
    groups = {"kind": {"by": "row.kind", "thresholds": {"right": 0.7}}}
    project.suite(rows, RIGHT, thresholds={"right": 0.9}, groups=groups)
    result = project.run()
    assert result.code == 1
    assert "right [kind=hard] 0.50" in result.stdout


def test_repeats_do_not_hide_a_row_that_always_fails(project):
    thresholds = {"right": [{"min": 0.9}, {"metric": "worst_row", "min": 0.8}]}
    project.suite(numbered(answers(9, 1)), RIGHT, thresholds=thresholds, run={"repeats": 5})
    result = project.run()
    assert result.code == 1
    assert [gate["status"] for gate in result.report["gates"]] == ["passed", "failed"]


def test_a_number_that_was_not_produced_counts_against_a_cutoffs_max(project):
    scorers = {"large": {"type": "expr", "value": "number(output.answer)", "cutoff": {"min": 100}}}
    project.suite(
        numbered([{"answer": "3"}, {"answer": "many"}]), scorers, thresholds={"large": {"max": 0.1}}
    )
    result = project.run()
    assert (result.code, result.report["gates"][0]["value"]) == (1, 0.5)


def test_max_drop_gates_on_the_baseline(project):
    thresholds = {"right": {"min": 0.5, "max_drop": 0.1}}
    project.suite(numbered(answers(10, 0)), RIGHT, thresholds=thresholds)
    assert project.run("--no-baseline", report="old.json").code == 0
    project.suite(numbered(answers(8, 2)), RIGHT, thresholds=thresholds)
    result = project.run("--baseline", "old.json")
    assert (result.code, result.report["gates"][0]["drop"]) == (1, 0.2)
    assert "2 rows turned red" in result.stdout


def test_a_baseline_of_other_rows_is_refused_before_any_call(project):
    project.suite(numbered(answers(5, 0)), RIGHT)
    assert project.run(report="old.json").code == 0
    project.write("agent.py", "def answer(row):\n    open('called', 'w').close()\n    return 'yes'\n")
    project.suite(numbered(answers(10, 0)), RIGHT, {"type": "python", "function": "agent.py:answer"})
    result = project.run("--baseline", "old.json")
    assert (result.code, (project.folder / "called").exists()) == (2, False)
    assert "only 5 of 10 rows" in result.stderr


def test_a_second_fail_fast_run_is_red_within_a_tenth_of_the_rows(project):
    project.suite(numbered(answers(900, 100)), RIGHT, thresholds={"right": 0.95})
    assert project.run().code == 1
    result = project.run("--fail-fast")
    assert result.code == 1
    assert 51 <= len(result.report["rows"]) <= 100
    assert result.report["gates"][0]["bound"] < 0.95


def values(project, suite):
    result = project.run(suite=REPOSITORY / "specs" / suite)
    assert result.code == 0, result.text
    return [gate["value"] for gate in result.report["gates"]]


@needs_shared_data
def test_tau_bench_gives_its_published_figures(project):
    all_pass, any_pass = [0.420, 0.273, 0.220, 0.200], [0.420, 0.567, 0.660, 0.720]
    expected = [0.42, *all_pass, *any_pass, 1164, 36]
    assert values(project, "tau-bench/reliability.yaml") == pytest.approx(expected, abs=0.0005)


@needs_shared_data
def test_llmbar_gives_its_published_figures(project):
    assert values(project, "llmbar/suite.yaml")[:3] == pytest.approx([95, 96, 0.8977], abs=0.00005)
