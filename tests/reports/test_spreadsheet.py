import csv
import random

import pytest

from evalspec.reports.formats import write_report
from support.project import REPOSITORY

SCORERS = {"ok": {"type": "contains", "expected": "yes"}}


def read(path="rows.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_labelled_rows_read_back_to_check_a_scorer(project):
    answers = ['yes, "é"\nand more', "yes", "no", "no"]
    project.suite(
        [{"question": f"q{n}", "reply": answer} for n, answer in enumerate(answers)],
        SCORERS,
        {"type": "recorded", "answer": "row.reply"},
    )
    assert project.run("--report", "rows.csv").code == 1
    rows = read()
    assert list(rows[0]) == ["id", "question", "reply", "answer", "ok", "ok_reason", "label"]
    assert [row["ok"] for row in rows] == ["true", "true", "false", "false"]
    with open("labelled.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            row | {"label": label} for row, label in zip(rows, ["yes", "TRUE", "no", "yes"], strict=True)
        )
    thresholds = {"ok": {"metric": "kappa", "labels": "row.label", "min": 0.4}}
    project.suite([], SCORERS, dataset={"type": "file", "path": "labelled.csv"}, thresholds=thresholds)
    report = project.run().report
    assert (report["verdict"], report["gates"][0]["value"]) == ("passed", 0.5)
    assert [row["output"]["answer"] for row in report["rows"]] == answers


def test_the_manuals_suite_reads_the_file(project, report_of):
    write_report(report_of(["yes", "no"], SCORERS), "rows.csv")
    written = (project.folder / "rows.csv").read_bytes()
    project.write(
        "labelled.csv", written.replace(b',""\r\n', b',"yes"\r\n', 1).replace(b',""\r\n', b',"no"\r\n')
    )
    manual = (REPOSITORY / "docs/reports.md").read_text(encoding="utf-8")
    project.write("judge-check.yaml", manual.split('title="judge-check.yaml"')[1].split("```")[0])
    assert project.evalspec("validate", "judge-check.yaml").code == 0


def test_no_cell_is_a_formula_whatever_splits_it(report_of):
    pieces = [*"=+-@＝ \t\r\n,;\"'a1", "SUM(A1)", "-5"]
    texts = ["".join(random.Random(seed).choices(pieces, k=4)) + "x" for seed in range(1000)]
    rows = [{"id": f"={n}", "answer": text, "=name": -1.5} for n, text in enumerate(texts)]
    write_report(report_of(rows, SCORERS), "rows.csv")
    assert {row["'\u2060=name"] for row in read()} == {"-1.5"}
    for delimiter in ",;\t":
        with open("rows.csv", encoding="utf-8-sig", newline="") as file:
            cells = {cell for line in csv.reader(file, delimiter=delimiter) for cell in line}
        assert [cell for cell in cells - {"-1.5"} if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_guarded_text_reads_back_as_it_was(report_of):
    texts = ["=1+1", "Steps:\n- one\n- two", "a;=cmd", "'=quoted", "@kim\t+31"]
    write_report(report_of(texts, SCORERS), "rows.csv")
    again = report_of([], SCORERS, dataset={"type": "file", "path": "rows.csv"})
    assert [row.output.answer for row in again.rows] == texts


def test_the_datasets_columns_keep_their_names(report_of):
    rows = [{"reply": "yes", "Answer": "the gold one", "label": "spam", "ok": 7}]
    write_report(report_of(rows, SCORERS, target={"type": "recorded", "answer": "row.reply"}), "rows.csv")
    (row,) = read()
    assert [row[name] for name in ("Answer", "label", "ok")] == ["the gold one", "spam", "7"]
    assert [row[name] for name in ("answer_2", "label_2", "ok_2")] == ["yes", "", "true"]


def test_repeats_read_back_as_trials(report_of):
    write_report(report_of(["yes", "no"], SCORERS, run={"repeats": 2}), "rows.csv")
    again = report_of([], SCORERS, dataset={"type": "file", "path": "rows.csv", "trial": "repeat"})
    assert [(row.id, row.repeat) for row in again.rows] == [("r0", 0), ("r0", 1), ("r1", 0), ("r1", 1)]


def test_an_error_is_no_score(errored_report):
    write_report(errored_report, "rows.csv")
    assert (read()[3]["ok"], "broke" in read()[3]["ok_reason"]) == ("", True)


@pytest.mark.parametrize("letter", ["=", "🙂"])
def test_a_cell_fits_a_spreadsheets(report_of, letter):
    write_report(report_of(["yes" + letter * 40_000], SCORERS), "rows.csv")
    cell = read()[0]["answer"]
    assert len(cell.encode("utf-16-le")) <= 2 * 32_767
    assert cell.endswith("[cut to fit a cell]")


def test_the_report_cannot_replace_the_dataset(project):
    path = project.write("rows.csv", "answer\nyes\n")
    project.suite([], SCORERS, dataset={"type": "file", "path": "rows.csv"})
    assert project.run("--report", "rows.csv").code == 2
    assert path.read_text() == "answer\nyes\n"
