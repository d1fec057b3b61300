import pytest

from evalspec.errors import EvalspecError
from support.server import Reply

DATASET = {"type": "orq", "name": "rows", "create_from": "rows.jsonl"}
CREATE = {"prompt": "Is {{output.response}} kind?", "model": "openai/gpt-4.1"}
JUDGE = {"type": "orq_evaluator", "key": "kind", "create": CREATE}
AGENT = {"type": "orq_agent", "agent": "refund-agent", "input": "{{ row.message }}"}


def fail_write(orq, number, *, stored):
    """The server breaks on its `number`th write, before or after carrying it out."""

    def intercept(request, proceed):
        if request.method == "GET" or len(orq.writes) != number:
            return proceed()
        if stored:
            proceed()
        return Reply(b"bad gateway", 502)

    orq.intercept = intercept


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_rerun_after_any_crash_creates_nothing_twice(orq, write, sync, number, stored):
    write([{"answer": "a"}, {"answer": "b"}], {"kind": JUDGE}, dataset=DATASET, run={"retries": 3})
    fail_write(orq, number, stored=stored)
    with pytest.raises(EvalspecError, match="502"):
        sync()
    assert "differs" not in sync()
    assert [len(each) for each in orq.datapoints.values()] == [2]
    assert len(orq.judges) == 1


def test_no_run_sees_a_large_dataset_half_filled(orq, write, sync, run):
    write([{"answer": str(number)} for number in range(5001)], dataset=DATASET)
    fail_write(orq, 3, stored=False)
    with pytest.raises(EvalspecError, match=r"502.*safe to run `evalspec sync` again"):
        sync()
    assert [len(each) for each in orq.datapoints.values()] == [4093]
    with pytest.raises(EvalspecError, match="only partly filled"):
        run()
    assert "differs" not in sync()
    assert (len(orq.datasets), run().dataset.rows) == (1, 5001)


def test_a_dataset_whose_file_has_grown_is_left_as_it_is(orq, write, sync, run):
    rows = [{"answer": str(number)} for number in range(5001)]
    orq.add_dataset("rows", rows[:5000])
    write(rows, dataset=DATASET)
    assert "1 row only in rows.jsonl" in sync()
    assert (orq.writes, run().dataset.rows) == ([], 5000)


def test_a_host_that_is_not_orq_is_named(orq, write, sync):
    write(dataset=DATASET)
    for reply, told in [(Reply({}), "gave no id"), (Reply({}, 404), "ORQ_BASE_URL must be the host")]:
        orq.intercept = lambda request, proceed, reply=reply: reply
        with pytest.raises(EvalspecError, match=told):
            sync()


def test_replies_that_the_sdk_rejects_are_still_read(orq, write, sync):
    orq.untidy = True
    orq.add_judge("kind-of-new", type="a_type_from_the_future")
    orq.intercept = lambda request, proceed: Reply(proceed(), 201 if request.method == "POST" else 200)
    write(scorers={"kind": JUDGE, "again": JUDGE}, dataset=DATASET)
    assert sync().count("created") == 2
    assert sync().count("exists") == 2
    assert (len(orq.datasets), len(orq.judges)) == (1, 2)


def test_scalars_are_stored_as_the_file_has_them(orq, write, sync, run):
    cells = ["ord_a1", "a, b", "", None, 7, '["c"]', ["d"]]
    rows = [
        {"id": n, "answer": "Hi", "orders": cell, "extra": "[1, 2]", "hard": "yes"}
        for n, cell in enumerate(cells)
    ]
    write(rows, dataset=DATASET | {"columns": {"orders": "list", "extra": "json", "hard": "boolean"}})
    assert "differs" not in sync()
    (datapoints,) = orq.datapoints.values()
    stored = sorted((each["inputs"] for each in datapoints), key=lambda inputs: inputs["id"])
    assert stored == [*rows[:-1], rows[-1] | {"orders": '["d"]'}]
    assert [row.row["orders"] for row in run().rows] == [["ord_a1"], ["a", "b"], [], [], [7], ["c"], ["d"]]


def test_a_tables_cells_are_stored_as_written_and_its_numbers_as_numbers(orq, project, write, sync):
    project.write("rows.csv", "answer;Orders;price\nHi;ord_a1;1,5\n")
    write(dataset=DATASET | {"create_from": "rows.csv", "columns": {"orders": "list", "price": "number"}})
    assert "differs" not in sync()
    ((stored,),) = orq.datapoints.values()
    assert stored["inputs"] == {"answer": "Hi", "orders": "ord_a1", "price": 1.5}


def test_a_dry_run_writes_nothing(orq, write, sync):
    write(scorers={"kind": JUDGE}, target=AGENT | {"instructions": "Be kind."}, dataset=DATASET)
    assert sync("--dry-run", "--publish").splitlines() == [
        "dataset : rows would be created, 1 row",
        "judge   : kind would be created",
        "agent   : refund-agent (01AGrefund-agent) would get a version after 2.0.0",
    ]
    assert not orq.writes


def test_a_variant_publishes_its_own_instructions(orq, write, sync):
    variants = {name: {"target": {"instructions": f"Be {name}."}} for name in ("kind", "brief")}
    write(target=AGENT, variants=variants)
    with pytest.raises(EvalspecError, match="Name one: `kind` or `brief`"):
        sync("--publish")
    sync("--publish", "--variant", "brief")
    assert [each.json["instructions"] for each in orq.sent("PATCH")] == ["Be brief."]


def test_differences_are_told_and_left(orq, write, sync):
    theirs = [
        {"id": "same", "message": "a"},
        {"id": "edit", "message": "B"},
        {"id": "\x1b[2J", "message": "d"},
    ]
    orq.add_dataset("rows", theirs)
    orq.add_judge("kind", model="openai/gpt-4o")
    ours = [theirs[0], {"id": "edit", "message": "b"}, {"id": "new", "message": "c"}]
    write(ours, {"kind": JUDGE}, AGENT | {"instructions": "Be kind."}, dataset=DATASET)
    assert [line.removeprefix("differs : ") for line in sync().splitlines() if "differs" in line] == [
        "1 row only in rows.jsonl: new",
        "1 row only on orq: \\x1b[2J",
        "1 row edited: edit (message)",
        "its prompt is not the suite's",
        "its model is not the suite's: openai/gpt-4o",
        "its instructions are not the suite's; --publish makes them a version",
    ]
    assert not orq.writes


def test_publish_makes_one_version_that_a_run_can_name(example, orq, sync):
    assert sync("--publish", suite="orq.yaml").splitlines()[-1] == "version=2.0.0"
    assert not orq.sent("PATCH")
    example.write("instructions/2.0.0.md", "Greet {{customer}} first.\n")
    assert [sync("--publish", suite="orq.yaml").splitlines()[-1] for _ in range(2)] == ["version=2.1.0"] * 2
    assert [each.json["instructions"] for each in orq.sent("PATCH")] == ["Greet {{customer}} first.\n"]
    assert example.run("--set", "version=2.1.0", suite="orq.yaml").code == 0
    assert {each.json["model"] for each in orq.sent("POST", "responses")} == {"agent/refund-agent@2.1.0"}


def test_publish_never_gives_the_old_number_for_new_instructions(orq, write, sync):
    def keep_version(request, proceed):
        request.body = request.body.replace(b"minor", b"none")
        return proceed()

    orq.intercept = keep_version
    write(target=AGENT | {"instructions": "Be kind."})
    with pytest.raises(EvalspecError, match="names no version"):
        sync("--publish")


def test_number_and_categorical_judges_are_created(orq, write, sync):
    tone = JUDGE | {"key": "tone", "choices": {"polite": 1, "rude": 0}}
    write(scorers={"score": JUDGE | {"returns": "number"}, "tone": tone})
    sync()
    stored = [(each["output_type"], each.get("categories")) for each in orq.judges.values()]
    assert stored == [("number", None), ("categorical", ["polite", "rude"])]


@pytest.mark.parametrize(
    ("suite", "args", "message"),
    [
        ({}, [], "nothing to sync"),
        (
            {"target": AGENT, "dataset": DATASET},
            ["--publish"],
            "needs an `orq_agent` target with `instructions`",
        ),
        ({"target": AGENT | {"agent": "nobody", "instructions": "Hi"}}, ["--publish"], "agent `nobody`"),
        ({"dataset": {"type": "orq", "name": "rows"}}, [], "no dataset `rows`"),
        ({"scorers": {"a": {"type": "orq_evaluator", "id": "01NO"}}}, [], "no judge `01NO`"),
        ({"scorers": {"a": JUDGE | {"create": CREATE | {"output_type": "number"}}}}, [], "`returns: number`"),
        ({"scorers": {"a": JUDGE | {"create": CREATE | {"prompt": "{{output.respnse}}"}}}}, [], "be empty"),
        ({"scorers": {"a": JUDGE, "b": JUDGE | {"create": CREATE | {"model": "x"}}}}, [], "differently"),
    ],
)
def test_mistakes_are_named_and_write_nothing(orq, write, sync, suite, args, message):
    write(**suite)
    with pytest.raises(EvalspecError, match=message):
        sync(*args)
    assert not orq.writes
