import json
import random

import pytest

from evalspec.errors import EvalspecError

REMOTE = {"type": "orq", "name": "rows"}
CREATED = REMOTE | {"create_from": "rows.jsonl"}
AGENT = {"type": "orq_agent", "agent": "refund-agent", "input": "{{ row.message }}"}


def test_1001_rows_arrive_whole_by_name_or_id(orq, write, run):
    orq.untidy = True
    for name in ("Rows", *(f"rows {number}" for number in range(250))):
        orq.add_dataset(name)
    dataset_id = orq.add_dataset("rows", [{"n": number, "answer": "Hi"} for number in range(1001)])
    for named in ({"name": "rows"}, {"id": dataset_id}):
        write(dataset={"type": "orq", "id_column": "n", **named})
        report = run()
        assert [row.id for row in report.rows] == [str(number) for number in range(1001)]
        assert report.dataset.orq_id == dataset_id


def test_a_page_that_does_not_say_whether_there_is_more_is_not_the_last(orq, write, run):
    orq.untidy = True
    orq.add_dataset("rows", [{"answer": str(number)} for number in range(201)])
    orq.intercept = lambda request, proceed: proceed() | {"has_more": None}
    write(dataset=REMOTE)
    assert len(run().rows) == 201


def test_a_server_that_ignores_the_cursor_gives_an_error_and_no_part(orq, write, run):
    orq.add_dataset("rows", [{"answer": str(number)} for number in range(201)])

    def ignore_cursor(request, proceed):
        request.path = request.path.replace("starting_after", "after")
        return proceed()

    orq.intercept = ignore_cursor
    write(dataset=REMOTE)
    with pytest.raises(EvalspecError, match="does not go on after 200 items"):
        run()


@pytest.mark.parametrize("seed", range(8))
def test_any_values_and_the_ids_survive_sync(orq, write, run, sync, seed):
    pick = random.Random(seed).choice
    scalars = ["", "text", "[1]", '{"a": 1}', '"q"', "7", "null", "ü\n{{ x }}", 7, 1.5, True, None]
    nested = [[], ["a,b"], {"a": [1.0, {"b": None}]}, 2**60 + 1, *scalars]
    chats = [[{"role": "user", "content": "Hi"}], [], ["no chat"], "text"]
    kinds = {"flat": scalars, "deep": nested, "inputs": [["x"], "y"], "messages": chats, "price": [5.0, 2.5]}
    kinds |= {"expected_output": pick([nested, ["", "[1]", "Yes", None]]), "list": [[], [1, "a"]]}
    kinds |= {"json": [json.dumps(each) for each in nested]}
    rows = [{"answer": "Hi"} | {name: pick(values) for name, values in kinds.items()} for _ in range(25)]
    rows += [rows[0], {"answer": "Hi"}]
    columns = {"columns": {"list": "list", "json": "json"}}
    write(rows, dataset={"type": "file", "path": "rows.jsonl"} | columns)
    local = {row.id: json.dumps(row.row, sort_keys=True) for row in run().rows}
    write(rows, dataset=CREATED | columns)
    assert "differs" not in sync()
    assert {row.id: json.dumps(row.row, sort_keys=True) for row in run().rows} == local


def test_nested_values_that_the_server_holds_as_such_are_taken(orq, write, run):
    orq.add_dataset("rows", [{"answer": "Hi", "tags": ["a"]}, {"answer": "Ho", "tags": '["b"]'}])
    write([{"answer": "x", "tags": []}], dataset=CREATED)
    assert [row.row["tags"] for row in run().rows] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("stored", "dataset", "message"),
    [
        ([], CREATED, "has no rows. Fill it with `evalspec sync`"),
        ([{"mesage": "Hi"}], REMOTE, "no row has the column `message`. Did you mean `mesage`"),
        ([{"message": "Hi"}], REMOTE | {"columns": {"message": "text", "n": "number"}}, "the column `n`"),
        ([{"message": "Hi"}, {"id": "b"}], CREATED, r"row `b` \(datapoint 01DP\d+\) has no `message`"),
        ([{"message": "Hi", "tags": "a, b"}], CREATED, r"01DP\d+ has 'a, b' in `tags`"),
        ([{"message": "Hi", "n": "x"}], CREATED | {"columns": {"n": "number"}}, "no number.*datapoint 01DP"),
        ([{"message": "Hi", "id": "a"}] * 2, REMOTE, "the id 'a' is also at"),
        ([{"message": "Hi"}], {"type": "orq", "id": "01NO"}, "no dataset `01NO`"),
    ],
)
def test_the_real_rows_are_checked_before_the_first_call(orq, write, run, stored, dataset, message):
    orq.untidy = True
    orq.add_dataset("rows", stored)
    write([{"message": "Hi", "tags": ["a"]}], target=AGENT, dataset=dataset)
    with pytest.raises(EvalspecError, match=message):
        run()
    assert not orq.writes


def test_a_column_that_some_local_rows_lack_is_optional(orq, write, run):
    orq.add_dataset("rows", [{"answer": "Hi"}, {"answer": "Ho", "avoid": "Ho"}])
    scorers = {"avoids": {"type": "expr", "assert": 'output.answer != get(row, "avoid", "")'}}
    write([{"answer": "a", "avoid": "b"}, {"answer": "c"}], scorers, dataset=CREATED)
    assert {row.row["answer"]: row.scores["avoids"].value for row in run().rows} == {"Hi": True, "Ho": False}


def test_two_datasets_of_one_name_are_not_guessed_between(orq, write, run):
    ids = [orq.add_dataset("rows", [{"answer": "Hi"}]) for _ in range(2)]
    write(dataset=REMOTE)
    with pytest.raises(EvalspecError, match=f"2 datasets named `rows` .{', '.join(ids)}"):
        run()
