"""Datasets in the forms in which they are published."""

import gzip
import json

import pytest

from support.git import commit

RIGHT = {"right": {"type": "equals", "expected": "{{ row.wanted }}"}}
ROWS = [{"id": "a", "answer": "é", "wanted": "é"}, {"id": "b", "answer": "no", "wanted": "yes"}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
CELLS = "a,é,é\nb,no,yes\n"
HEADER = {"header": ["id", "answer", "wanted"]}
LOG = json.dumps({"plan": [{"step": 1}], "samples": ROWS, "more": {"rows": ROWS}, "mean": float("nan")})


def suite(project, name, content, scorers=RIGHT, **options):
    project.suite(ROWS, scorers, dataset={"type": "file", "path": name} | options)
    data = content if isinstance(content, bytes) else content.encode()
    project.write(name, gzip.compress(data) if name.endswith(".gz") and isinstance(content, str) else data)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl.gz", LINES, {}),
        ("a.json", "\n" + LINES, {}),
        ("a.json.gz", LINES, {}),
        ("a.json.gz", json.dumps(ROWS, indent=1), {}),
        ("a.yaml.gz", json.dumps(ROWS), {}),
        ("a.CSV.gz", "id,answer,wanted\n" + CELLS, {}),
        ("a.txt", LINES, {"format": "jsonl"}),
        ("a.jsonl", json.dumps(ROWS, indent=1), {"format": "json"}),
        ("a.csv", CELLS, HEADER),
        ("a.csv", CELLS.replace("\n", ",\n").replace(",", ";"), HEADER),
        ("a.csv", "ID,Answer,Wanted\n" + CELLS, HEADER),
        ("a.gz", CELLS.replace(",", ";"), HEADER | {"format": "csv"}),
        ("a.json", LOG, {"rows_key": "samples"}),
        ("a.json", LOG, {"rows_key": "more.rows"}),
        ("a.yaml", LOG, {"rows_key": "more.rows"}),
    ],
)
def test_each_form_gives_the_rows_of_the_plain_file(project, name, content, options):
    suite(project, "plain.jsonl", LINES)
    commit(project.folder)
    suite(project, name, content, **options)
    assert project.run().statuses("right") == ["passed", "failed"]
    assert project.evalspec("diff", "--base", "main", "--fail-on", "any").code == 0


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], {}, "cannot unpack the file"),
        ("a.jsonl.gz", LINES.encode(), {}, "take `.gz` off its name"),
        ("a.jsonl", gzip.compress(LINES.encode()), {}, "Add `.gz` to its name"),
        ("a.jsonl.gz", gzip.compress(LINES.encode() + b"\xe9\n"), {}, "a.jsonl.gz:3:1"),
        ("a.yaml.gz", gzip.compress(b"#" * 21_000_000, 1), {}, "unpacks to over 20,000,000 bytes"),
        ("a.txt", LINES, {}, "Set `format` to one of jsonl"),
        ("a.json", LOG, {}, "('plan', 'samples')\n    = Set `rows_key`"),
        ("a.json", LOG, {"rows_key": "sample"}, "one of 'plan', 'samples'"),
        ("a.json", LOG, {"rows_key": "more"}, "'more' is no list of rows"),
        ("a.json", json.dumps(ROWS), {"rows_key": "rows"}, "Remove `rows_key`"),
        (
            "a.csv",
            "Report,,\n,,\n" + CELLS,
            HEADER,
            "a.csv:1:1: error[dataset]: this line looks like a title",
        ),
        ("a.jsonl", LINES, HEADER, "a jsonl file takes no `header`"),
        ("a.csv", CELLS, {"header": ["answer", "wanted"]}, "3 cells and `header` names 2"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_a_form_that_cannot_be_read_is_refused_with_the_remedy(project, name, content, options, expected):
    suite(project, name, content, **options)
    result = project.evalspec("validate")
    assert result.code == 1
    assert expected in result.text


def test_diff_sees_the_rows_that_a_new_header_or_key_gives(project):
    suite(project, "a.csv.gz", CELLS, **HEADER)
    commit(project.folder)
    suite(project, "a.csv.gz", CELLS, header=["id", "wanted", "answer"])
    assert "1 row edited" in project.evalspec("diff", "--base", "main").text


@pytest.mark.parametrize(
    ("name", "content", "flags", "shown"),
    [
        ("a.jsonl.gz", LINES, [], "2 from a.jsonl.gz"),
        ("a.json", LINES, [], "2 from a.json"),
        ("a.json", LOG, ["--rows-key", "samples"], "rows_key: samples"),
        ("a.txt", CELLS, ["--dataset-format", "csv", "--header", "id, output, wanted"], "format: csv"),
    ],
)
def test_init_and_plan_read_them(project, name, content, flags, shown):
    data = content.replace("answer", "output").encode()
    project.write(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert project.evalspec("init", "--dataset", name, *flags).code == 0
    assert shown in project.evalspec("plan", "suite.yaml").stdout
    assert len(project.run().report["rows"]) == 2


FROM_FILES = {
    "data/a.jsonl": '{"id": "a", "answer": "Thirty days", "wanted": {"file": "texts/a.md"}}\n',
    "data/a.csv": "id,answer,wanted\na,Thirty days,{file: texts/a.md}\n",
}


@pytest.mark.parametrize("name", FROM_FILES)
def test_a_row_takes_a_text_from_a_file(project, name):
    project.write("data/texts/a.md", "Thirty days\n")
    suite(project, name, FROM_FILES[name])
    assert "Add `files: [wanted]` to read it" in project.run().text
    suite(project, name, FROM_FILES[name], files=["wanted"])
    assert project.run().code == 0
    commit(project.folder)

    project.write("data/texts/a.md", "Ten days\n")
    assert project.run().code == 1
    result = project.evalspec("diff", "data/texts/a.md", "--base", "main")
    assert result.code == 1
    assert "Ten days" in result.text

    (project.folder / "data/texts/a.md").unlink()
    assert "there is no file 'texts/a.md'" in project.run().text


def test_an_inline_row_names_its_file_from_where_it_is_written(project):
    project.write("base/policy.md", "{{ Thirty }} days")
    rows = [{"answer": "{{ Thirty }} days", "wanted": {"file": "policy.md"}}, ROWS[0]]
    project.write("base/base.yaml", {"dataset": {"type": "inline", "rows": rows}})
    project.suite([], RIGHT, extends="base/base.yaml", dataset={"files": ["wanted"]})
    assert project.run().statuses("right") == ["passed", "passed"]
    project.suite([], RIGHT, extends="base/base.yaml", dataset={"files": []})
    assert project.run().statuses("right") == ["failed", "passed"]
    project.suite([], RIGHT, extends="base/base.yaml", dataset={})
    assert project.run().statuses("right") == ["passed", "passed"]
    (project.folder / "base/policy.md").unlink()
    missing = project.run()
    assert (missing.code, "`files: []`" in missing.text) == (2, True)


def test_a_file_of_rows_must_say_whether_its_cells_name_files(project):
    project.write("policy.md", "Thirty days")
    suite(project, "a.jsonl", json.dumps({"answer": "x", "wanted": {"file": "policy.md"}}))
    assert "names the file `policy.md`, which is not read" in project.run().text


@pytest.mark.parametrize("cell", [{"file": ".env"}, {"file": "link.md"}])
def test_a_row_cannot_name_credentials(project, cell):
    project.write(".env", "KEY=hunter2-hunter2")
    (project.folder / "link.md").symlink_to(".env")
    suite(project, "a.jsonl", json.dumps({"answer": "x", "wanted": cell}), files=["wanted"])
    result = project.run()
    assert result.code == 2
    assert "holds credentials" in result.text


def test_a_column_of_bare_paths_is_not_taken_for_texts(project):
    suite(project, "a.jsonl", json.dumps({"answer": "x", "wanted": "a.md"}), files=["wanted"])
    assert "no row names a file in the column `wanted`" in project.run().text


@pytest.mark.parametrize(
    "options",
    [
        {"columns": {"wanted": {"separator": ";"}}},
        {"columns": {"wanted": {"type": "list"}}},
        {"columns": {"wanted": {"type": "text", "separator": ";"}}},
        {"columns": {"wanted": {}}},
        {"header": []},
        {"files": [["wanted"]]},
        {"format": "{{ row.id }}"},
    ],
)
def test_a_mistake_in_an_option_is_reported_and_nothing_is_read(project, options):
    suite(project, "a.csv", "not a table", **options)
    result = project.evalspec("validate")
    assert result.code == 1
    assert "suite.yaml:1:" in result.text
    assert "a.csv:" not in result.text
