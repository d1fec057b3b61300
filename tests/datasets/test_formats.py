import json
import tracemalloc

import pytest

from evalspec.datasets import DatasetError, RowReader
from evalspec.plan.model import Dataset
from support.project import TAU_BENCH, needs_shared_data

ROWS = [{"q": "no", "n": 1}, {"q": "007", "n": 2.5}]
FORMS = {
    "a.jsonl": ('\ufeff{"q": "no", "n": 1}\r\n \r\n\ufeff{"n": 2.5, "q": "007"}', [1, 3]),
    "b.json": (json.dumps(ROWS, indent=1), [2, 6]),
    "c.JSON": (json.dumps({"tags": ["x"], "rows": ROWS}, indent=1), [6, 10]),
    "d.yaml": ("- {q: no, n: 1}\n- q: 007\n  n: 2.5\n", [1, 2]),
    "e.yml": ("rows:\n- {q: no, n: 1}\n- {q: 007, n: 2.5}\n", [2, 3]),
    "f.yaml": ("q: no\nn: 1\n---\nq: 007\nn: 2.5\n---\n", [1, 4]),
    "g.tsv": ("N\tQ\n1\tno\n2.5\t007\n", [2, 3]),
}


def inline(rows, **fields):
    return RowReader(Dataset(type="inline", options={"rows": rows}, **fields), None)


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_rows_ids_and_fingerprint(files, name):
    content, lines = FORMS[name]
    reader, reference = files.reader(name, content, columns={"n": "number"}, reads=("q",)), inline(ROWS)
    rows = list(reader)
    assert [(row.id, row.values) for row in rows] == [(row.id, row.values) for row in reference]
    assert [row.line for row in rows] == lines
    assert (reader.count, reader.fingerprint) == (2, reference.fingerprint)


def test_the_fingerprint_follows_the_content():
    readers = [inline(ROWS), inline(ROWS[:1]), inline([ROWS[0], {"q": "007", "n": 2.6}])]
    assert [len(list(reader)) for reader in readers] == [2, 1, 2]
    assert len({reader.fingerprint for reader in readers}) == 3


def test_yaml_keeps_the_text_of_ids_and_text_columns(files):
    rows = files.rows("a.yaml", "- {id: 1.10, v: 1.10}\n- {id: 1.1, v: True}", columns={"v": "text"})
    assert [(row.id, row.values["v"]) for row in rows] == [("1.10", "1.10"), ("1.1", "True")]


def test_datapoints_are_flattened_alike_from_every_source(files):
    fields = {"columns": {"orders": "list"}}
    point = {"inputs": {"message": "hi", "orders": "A,B"}, "expected_output": "ok"}
    stored = point | {"_id": "01", "dataset_id": "02", "created": "today", "messages": []}
    readers = [
        inline([{"message": "hi", "orders": ["A", "B"], "expected_output": "ok"}]),
        inline([point], **fields),
        RowReader(Dataset(type="orq", files=("unread.jsonl",), **fields), files.folder, iter([stored])),
        files.reader("a.jsonl", json.dumps(point), **fields),
        files.reader("b.csv", 'inputs.message,inputs.orders,expected_output\nhi,"A,B",ok', **fields),
        files.reader(
            "c.csv", 'inputs,expected_output\n"{""message"":""hi"",""orders"":""A,B""}",ok', **fields
        ),
    ]
    first, *others = [[(row.id, row.values) for row in reader] for reader in readers]
    assert others == [first] * 5


def test_inputs_that_are_text_stay_a_column(files):
    assert files.values("a.csv", "inputs\n{}\n", reads=("inputs",)) == [{"inputs": "{}"}]


def test_given_rows_are_not_changed():
    rows = [{"n": "1"}]
    assert [row.values for row in inline(rows, columns={"n": "number"})] == [{"n": 1}]
    assert rows == [{"n": "1"}]


def test_an_error_in_given_rows_says_which():
    with pytest.raises(DatasetError, match=r"^row 2: 'x' in the column `n` is no number") as caught:
        list(inline([{"n": 1}, {"n": "x"}], columns={"n": "number"}))
    assert (caught.value.index, caught.value.file, caught.value.line) == (1, None, None)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"a": 1}\n{"é": x}\n', "a.jsonl:2:7: invalid JSON: invalid character"),
        ('{"id": -Infinity}\n', "a.jsonl:1: the column `id` holds NaN or Infinity"),
        ('{"id": 1e999}\n', "a.jsonl:1: the column `id` holds NaN or Infinity"),
        ('{"a": 1}\n{"a": "cut', "a.jsonl:2:11: invalid JSON: it ends too early"),
        ('{"a": {"b": 1, "b": 2}}\n', "a.jsonl:1: the key 'b' is given twice"),
        ('[\n{"a": 1}\n]', "or set `format: json`"),
        ('// cases\n{"a": 1}', "a.jsonl:1:1: invalid JSON: invalid character; JSON has no comments"),
        ('"hello"\n', "a.jsonl:1: a row must be an object"),
        ('{"inputs": {"a": 1}, "a": 2}', "a.jsonl:1: 'a' is both inside `inputs` and beside it"),
        ('{"a":' + "[" * 200 + "]" * 200 + "}", "a.jsonl:1: values nest more than 100 deep"),
        ("[" * 100_000, "a.jsonl:1: values nest more than 100 deep"),
        (
            '[{"a": 1}]\n[{"a": 2}]\n',
            "a.json:2:1: invalid JSON: trailing characters; remove them (for one object",
        ),
        ('[\n{"a": 1},\n{"a": 1, "a": 2}]', "a.json:3: the key 'a' is given twice"),
        ('{"r": [{"a": 1}], "r": [{"a": 2}]}', "a.json: the key 'r' is given twice"),
        ('{"x": [{}], "y": [{}]}', "a.json:1: the file holds several lists of rows ('x', 'y')"),
        ('{"a": 1}', "a.json:1: the file holds no list of rows"),
        ("- a: 1\n- text\n", "a.yaml:2: a row must be an object"),
        ("- a: 1\n  a: 2\n", "a.yaml:2:3: the key 'a' is on line 1 and again on line 2"),
        ("q\n1\n", "a.txt: the file's name does not tell its format"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(files, content, expected):
    name = expected.partition(":")[0] if expected.startswith("a.") else "a.jsonl"
    assert expected in files.error(name, content)


def test_escaped_quotes_are_no_duplicate_keys(files):
    assert files.values("a.jsonl", r'{"a": "\u0022 \""}') == [{"a": '" "'}]


def test_an_empty_file_beside_others_is_refused(files):
    assert files.rows("b.csv", "q\n") == []
    assert files.error({"a.csv": "q\n1\n", "b.csv": "q\n"}).startswith("b.csv: the file has no rows")


@pytest.mark.parametrize(
    ("name", "header", "line"), [("a.jsonl", "", '{"id": %d, "q": "%s"}\n'), ("a.csv", "id,q\n", "%d,%s\n")]
)
def test_rows_stream(files, name, header, line):
    reader = files.reader(name, header + "".join(line % (number, "x" * 2000) for number in range(5000)))
    tracemalloc.start()
    try:
        assert sum(1 for _ in reader) == 5000
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


@needs_shared_data
def test_tau_bench_is_read_as_it_is(files):
    rows = files.rows(str(TAU_BENCH), id="task_id", trial="trial")
    assert [row.values for row in rows] == json.loads(TAU_BENCH.read_bytes())
    assert {(row.id, row.trial) for row in rows} == {
        (str(task), trial) for task in range(50) for trial in range(4)
    }


def test_inline_rows_keep_the_text_of_ids_and_text_columns(project):
    project.write(
        "suite.yaml",
        """
        evalspec: 1
        name: versions
        dataset: {type: inline, columns: {v: text}, rows: [{id: 1.10, v: 1.10}, {id: 1.1, v: 2}]}
        target: {type: recorded, answer: row.v}
        scorers: {answered: {type: expr, assert: len(output.answer) > 0}}
        thresholds: {answered: 1.0}
        """,
    )
    rows = project.run().report["rows"]
    assert [(row["id"], row["output"]["answer"]) for row in rows] == [("1.10", "1.10"), ("1.1", "2")]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("- q: Where is order #123 now", "'Where is order #123 now'"),
        ("- q: #123", "'#123'"),
        ("- {q: Hi, there}", "'Hi, there'"),
    ],
)
def test_yaml_does_not_silently_cut_a_value(files, content, advice):
    assert advice in files.error("rows.yaml", content)
