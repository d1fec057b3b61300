import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from evalspec.reports.content import columns
from evalspec.reports.terminal import summary
from evalspec.results import Reuse, Shard, Usage, save_report


def text_of(report):
    return summary(report, report_path="run.json", colour=False)


class CountedRows(list):
    read = 0

    def __iter__(self):
        for row in super().__iter__():
            self.read += 1
            yield row


def test_a_passing_run(report_of):
    assert text_of(
        report_of(["yes"] * 30, thresholds={"ok": 0.9}, params={"version": "2.0.0"})
    ).splitlines() == [
        "── test · version 2.0.0 ──────────",
        "rows    : 30 from rows.jsonl",
        "pass    : ok 1.00 (threshold 0.90) · 95% interval 0.89–1.00",
        "report  : run.json",
        "verdict : passed, every scorer at or above its threshold (exit 0)",
    ]


@pytest.mark.parametrize(
    ("passes", "rows", "threshold", "expected"),
    [
        (26, 29, 0.9, "FAIL    : ok 0.897 (threshold 0.90)"),
        (999, 1000, 1.0, "FAIL    : ok 0.999 (threshold 1.00)"),
        (1, 3, {"max": 0.33}, "FAIL    : ok 0.333 (at most 0.33)"),
        (2, 3, {"metric": "sum", "min": 3}, "FAIL    : ok sum 2 (threshold 3)"),
        (2, 3, [{"min": 0.5}, {"min": 0.9, "level": "warn"}], "passed, with 1 warning (exit 0)"),
        (2, 3, [{"min": 0.1}, {"min": 0.5, "max_drop": 0.05, "level": "warn"}], "max_drop 0.05 not checked"),
    ],
)
def test_gate_lines(report_of, passes, rows, threshold, expected):
    answers = ["yes"] * passes + ["no"] * (rows - passes)
    assert expected in text_of(report_of(answers, thresholds={"ok": threshold}))


def test_an_errored_scorer_has_counts_and_no_mean(errored_report):
    text = text_of(errored_report)
    assert "ok has no mean: 2 passed, 1 failed, 2 errors" in text
    assert text.count("broke") == 1
    assert "rows r3, r4, scorer ok: " in text
    assert text.endswith("(exit 2)")


def test_passing_groups_fold_and_rows_behind_a_miss_come_first(report_of):
    rows = [{"answer": "no", "team": "a"}] * 9 + [{"answer": "yes", "team": "a"}] * 9
    rows += [{"answer": "yes", "team": f"t{n}"} for n in range(99)] + [{"answer": "no", "team": "z"}]
    groups = {"team": {"by": "row.team", "thresholds": {"ok": 0.5}}}
    text = text_of(report_of(rows, thresholds={"ok": 0.5}, groups=groups))
    assert "FAIL    : ok [team=z] 0.00" in text
    assert "pass    : ok [team=…] in 100 groups" in text
    assert text.index("row     : r117") < text.index("row     : r0")
    assert "details : evalspec report run.json" in text


@pytest.mark.parametrize(("failures", "read"), [(0, 0), (2, 2), (50, 5)])
def test_reads_no_more_rows_than_it_needs(report_of, failures, read):
    report = report_of(["no"] * failures + ["yes"] * 50)
    report.rows = CountedRows(report.rows)
    text_of(report)
    assert report.rows.read == read


def test_says_how_the_run_went(report_of):
    report = report_of(["yes"])
    reused = Reuse(outputs=3, scores=1, oldest=report.ended - timedelta(days=3))
    text = text_of(
        replace(report, partial=True, selection="--limit 1", reused=reused, usage=Usage(1200, 5, 0.25))
    )
    assert "3 outputs and 1 score, up to 3 days old" in text
    assert "1,200 input tokens, 5 output tokens, cost 0.25" in text
    assert "partial" in text.splitlines()[-1]
    assert "shard 1/2 complete" in text_of(replace(report, verdict=None, shard=Shard(1, 2)))


def test_row_text_cannot_drive_a_terminal_or_a_ci_runner(report_of):
    text = text_of(report_of([{"id": "a\x1b[2J\n::error::x ##[error]", "answer": "no"}]))
    assert "row     : a\\x1b[2J\\n::error::x ##\\[error]" in text


def test_a_crowd_of_missed_groups_keeps_its_worst(report_of):
    rows = [{"answer": answer, "team": f"t{n}"} for n in range(99) for answer in ("yes", "no")]
    groups = {"team": {"by": "row.team", "thresholds": {"ok": 0.9}}}
    text = text_of(report_of([*rows, {"answer": "no", "team": "z"}], thresholds={"ok": 0.1}, groups=groups))
    assert text.count("FAIL") == 13
    assert "FAIL    : ok [team=z] 0.00" in text
    assert "FAIL    : ok [team=…] in 88 more groups" in text


def test_kappa_shows_where_scores_and_labels_part(report_of):
    pairs = [("yes", True)] * 3 + [("no", True), ("no", False), ("no", False)]
    rows = [{"answer": answer, "gold": gold} for answer, gold in pairs]
    text = text_of(report_of(rows, thresholds={"ok": {"metric": "kappa", "labels": "row.gold", "min": 0.9}}))
    assert "FAIL    : ok kappa 0.67 (threshold 0.90)" in text
    assert "│ labelled false: 2 scored false\n" in text
    assert "│ labelled true: 1 scored false, 3 scored true\n" in text
    assert (text.count("row     : "), "row     : r3" in text) == (1, True)


def test_fail_fast_shows_the_bound(report_of):
    options = {"fail_fast": True, "concurrency": 1}
    text = text_of(report_of(["no"] * 10, thresholds={"ok": 0.9}, options=options))
    assert "stopped : after 2 of 10 rows: a threshold can no longer be met" in text
    assert "│ could have reached 0.80 at best" in text


@pytest.mark.parametrize(
    ("passes", "label", "remark"),
    [(8, "FAIL", "dropped 0.20 from the baseline"), (10, "pass", "no drop from the baseline")],
)
def test_a_drop_from_the_baseline(report_of, passes, label, remark):
    thresholds = {"ok": {"min": 0.5, "max_drop": 0.05}}
    save_report(report_of(["yes"] * 10), "main.json")
    answers = ["yes"] * passes + ["no"] * (10 - passes)
    text = text_of(report_of(answers, thresholds=thresholds, options={"baseline": "main.json"}))
    assert f"{label}    : ok " in text
    assert f"│ {remark} (max_drop 0.05)" in text


def test_names_a_tool_that_no_row_called(report_of):
    scorers = {"ok": {"type": "expr", "assert": 'len(calls("refnud")) == 0'}}
    target = {"type": "recorded", "answer": "row.answer", "tool_calls": "row.calls"}
    report = report_of([{"answer": "yes", "calls": [{"name": "refund"}]}], scorers, target=target)
    assert "uncalled: no row called refnud, which a scorer asks about" in text_of(report)


def test_calls_are_counted_by_where_they_went(report_of):
    report = report_of(["yes"])
    report = replace(report, target_calls=30, judge_calls=6, ended=report.started + timedelta(seconds=2))
    assert "calls   : 30 to the target, 6 to judges, in 2.0 s" in text_of(report)


def test_a_shard_speaks_only_for_its_own_rows(report_of):
    assert "ok 1.00 (this shard)" in text_of(report_of(["yes"] * 9, options={"shard": Shard(1, 2)}))


def test_a_gate_without_a_value_takes_one_line(errored_report):
    assert "ERROR   : ok no mean (threshold 1.00) · a row has no verdict\n" in text_of(errored_report)


def test_expected_columns_are_known_as_spreadsheets_spell_them(report_of):
    (row,) = report_of([{"answer": "yes", "Question": "q", "Expected Answer": "yes"}]).rows
    assert columns(row) == ({"Question": "q"}, {"Expected Answer": "yes"})


def test_a_true_score_under_a_max_is_the_failure(report_of):
    text = text_of(report_of(["yes", "no", "no"], thresholds={"ok": {"max": 0.5}}))
    assert "row     : r0\n        │ ok true\n" in text
    assert text.count("row     : ") == 1


def test_kappa_reads_labels_as_its_gate_does(report_of):
    pairs = [("yes", "yes", "no"), ("no", "NO", "no"), ("yes", "0", "yes"), ("no", "fail", "no")]
    rows = [{"answer": answer, "gold": gold, "second": second} for answer, gold, second in pairs]
    gates = [{"metric": "kappa", "labels": f"row.{name}", "min": 0.9} for name in ("gold", "second")]
    text = text_of(report_of(rows, thresholds={"ok": gates}))
    assert re.findall(r"row     : (.*)\n.*│ (.*)", text) == [
        ("r0", "ok true, labelled no"),
        ("r2", "ok true, labelled 0"),
    ]


def test_a_row_that_passes_once_is_not_behind_pass_at_k(report_of):
    answers = [("lucky", "no"), ("lucky", "yes"), ("never", "no"), ("never", "no")]
    rows = [{"id": name, "try": "ab"[n % 2], "answer": answer} for n, (name, answer) in enumerate(answers)]
    dataset = {"type": "file", "path": "rows.jsonl", "trial": "try"}
    text = text_of(report_of(rows, dataset=dataset, thresholds={"ok": {"metric": "pass@2", "min": 0.9}}))
    assert re.findall("row     : (.*)", text) == ["never (trial a)", "never (trial b)", "lucky (trial a)"]


def test_the_input_is_masked_before_it_is_cut(report_of):
    question = "Please " * 7 + "bill 4111 1111 1111 1111 now"
    assert "4111" not in text_of(report_of([{"id": None, "question": question, "answer": "no"}]))


def test_a_hashed_id_stands_beside_the_start_of_the_input(project):
    rows = [{"lang": "en", "question": "Where is\nmy order? " + "Please. " * 20, "answer": "no"}]
    project.suite(rows, {"ok": {"type": "contains", "expected": "yes"}})
    assert re.search(r"row     : [0-9a-f]{16} · Where is my order\? Please.{40,50}…\n", project.run().stdout)


@pytest.mark.parametrize(("repeats", "count"), [("1", "1 row"), ("3", "3 results")])
def test_skipped_repeats_are_not_counted_as_rows(project, repeats, count):
    project.write(
        "suite.yaml",
        """
        evalspec: 1
        name: skips
        dataset: {type: inline, rows: [{n: 1}, {n: 2}]}
        target: {type: recorded, answer: text(row.n)}
        scorers:
          answers: {type: expr, assert: output.answer != ""}
          second: {type: expr, when: row.n == 2, assert: output.answer == "2"}
        thresholds: {second: 1.0}
        """,
    )
    assert (
        f"skipped : second on {count}\n" in project.evalspec("run", "suite.yaml", "--repeats", repeats).stdout
    )
