import pytest

from evalspec.datasets import RowReader


def test_ids_agree_across_types(files):
    assert {files.ids("a.jsonl", f'{{"id": {value}}}')[0] for value in ("7", "7.0", '"7"', '" 7"')} == {"7"}
    assert files.ids("a.csv", "id\n007\n7\n") == ["007", "7"]


def test_the_named_column_wins_over_id(files):
    assert files.ids("a.csv", "id,Case No\n1,x\n", id="case_no") == ["x"]


def test_content_ids_outlast_reordering_and_respelling(files):
    ids = files.ids("a.csv", "user_q,a\n1,2\n2,1\n")
    assert files.ids("b.csv", "A,User Q\n1,2\n2,1\n") == ids[::-1]
    assert len({*ids, *files.ids("c.csv", "user_q,b\n1,2\n")}) == 3


def test_identical_rows_without_ids_stay_distinct_on_both_passes(files):
    reader = files.reader("a.jsonl", '{"q": 1}\n' * 3 + "{}\n")
    first, *others, _ = ids = [row.id for row in reader]
    assert others == [f"{first}-2", f"{first}-3"]
    trusted = RowReader(reader.dataset, files.folder, trusted=True)
    assert [row.id for row in trusted] == ids
    assert trusted.fingerprint == reader.fingerprint


def test_a_duplicate_names_both_places(files):
    error = files.error({"a.csv": "id\n6\n7\n", "b.jsonl": '{"id": 7.0}'})
    assert error.startswith("b.jsonl:1: the id '7' is also at a.csv:3;")


def test_a_duplicate_is_found_among_many_ids(files):
    error = files.error("a.csv", "id\n" + "".join(f"r{number}\n" for number in [*range(50_000), 3]))
    assert error.startswith("a.csv:50002: the id 'r3' is also at a.csv:5;")


def test_trials_count_within_each_id(files):
    rows = files.rows("a.csv", "id,run\na,x\nb,x\na,y\n", trial="run")
    assert [(row.id, row.trial) for row in rows] == [("a", 0), ("b", 0), ("a", 1)]


@pytest.mark.parametrize(
    ("content", "fields", "expected"),
    [
        (
            '{"id": 1, "t": 0}\n{"id": 1, "t": "0"}',
            {"trial": "t"},
            "2: the id '1' with `t` 0 is also at a.jsonl:1",
        ),
        ('{"id": 1}', {"trial": "t"}, "1: this row has no `t`; add it, or set `trial` to one of: id"),
        ('{"t": 1}', {"trial": "t"}, "1: this row has no `id`"),
        ('{"case": " "}', {"id": "case"}, "1: `case` is blank"),
        ('{"id": [1]}', {}, "1: `id` is [1], which cannot name a row"),
    ],
)
def test_bad_ids_and_trials(files, content, fields, expected):
    assert files.error("a.jsonl", content, **fields).startswith(f"a.jsonl:{expected}")
