"""Checks that rows carry themselves."""

import json
import random
import shutil

import pytest

from support.cluster import Cluster
from support.git import commit
from support.openai_server import OpenAIServer, verdict

OWN = {"own": {"type": "row_checks"}}
KEY = "sk-0123456789abcdefghij"


def has(text, **more):
    return {"type": "contains", "expected": text, **more}


def asks(rubric, **more):
    return {"type": "judge", "rubric": rubric, **more}


def row(name, *checks, answer="30 days"):
    return {"id": name, "answer": answer, "checks": list(checks)}


def each_check(result):
    return [[each["score"]["status"] for each in score.get("checks", ())] for score in result.scores("own")]


@pytest.fixture
def judge():
    with OpenAIServer(lambda body: verdict("rude" not in json.dumps(body))) as server:
        server.defaults = {"judge": {"model": "m", "base_url": server.base_url, "api_key": KEY}}
        yield server


def test_a_row_passes_when_all_its_checks_pass(project):
    skipped = has("x", when="output.answer == 'other'")
    rows = [
        row("a", has("30"), {"type": "number", "expected": 30}, skipped),
        row("b", has("days"), has("refund", description="Names the refund")),
        row("c", skipped),
        row("d", has("no"), {"type": "expr", "assert": "1 / (len(row.id) - 1) > 1"}),
    ]
    project.suite(rows, OWN | {"any": has("3", exact=True)})
    result = project.run()
    assert result.statuses("own") == ["passed", "failed", "skipped", "error"]
    assert each_check(result)[:2] == [["passed", "passed", "skipped"], ["passed", "failed"]]
    assert result.scores("own")[1]["reason"] == 'check 2 (Names the refund): does not contain "refund"'
    listing = project.evalspec("report", "report.json", "--id", "b").text
    assert "1. contains passed" in listing and "2. Names the refund failed" in listing, listing


def test_a_check_scores_as_the_same_scorer_does_whichever_check_came_before(project):
    pick = random.Random(1).choice
    words = ["30", "days", "Days", "3", "a.b", "30 days", "{x}", 30, 2.5]
    makers = [
        lambda: has(pick(words), ignore_case=pick([True, False]), negate=pick([True, False])),
        lambda: has([pick(words), pick(words)], match=pick(["all", "any"])),
        lambda: {"type": "equals", "expected": pick(words)},
        lambda: {"type": "regex", "pattern": pick([r"\d{2}", "^days", "3.", "{{ row.answer | literal }}"])},
        lambda: {"type": "number", "expected": pick([30, 31, 29.5]), "tolerance": pick([0, 1])},
        lambda: {"type": "expr", "assert": f"len(output.answer) > {pick(range(5, 9))}"},
        lambda: {"type": "expr", "value": "len(output.answer)", "cutoff": {"max": pick([3, 50])}},
        lambda: {"type": "similar", "expected": pick(words), "cutoff": {"min": pick([0.2, 0.9])}},
    ]
    checks = [pick(makers)() for _ in range(120)]
    project.suite([row("a", *checks)], OWN | {f"s{n}": check for n, check in enumerate(checks)})
    result = project.run()
    assert result.report, result.text
    scores = result.report["rows"][0]["scores"]
    assert [each["score"] for each in scores["own"]["checks"]] == [scores[f"s{n}"] for n in range(120)]


YAML_ROWS = """
    - answer: 30 days, 2.5 of them
      checks:
        - type: contains
          expected: |
            30 days
        - {type: contains, expected: 2.5}
    - answer: never
      checks: {type: contains, expected: 30 days}
"""
CSV_ROWS = 'answer,checks\n30 days,"[{""type"": ""contains"", ""expected"": ""30""}]"\nnever,'
CSV_ROWS += '"[{""type"": ""contains"", ""expected"": ""days""}]"\n'


@pytest.mark.parametrize(("name", "text"), [("rows.yaml", YAML_ROWS), ("rows.csv", CSV_ROWS)])
def test_checks_in_yaml_and_in_a_cell_are_no_part_of_a_hashed_id(project, name, text):
    project.suite([], OWN, dataset={"type": "file", "path": name})
    project.write(name, text)
    first = project.run()
    assert first.statuses("own") == ["passed", "failed"], first.text
    project.write(name, text.replace("contains", "regex").replace("expected", "pattern"))
    assert [each["id"] for each in project.run().report["rows"]] == [
        each["id"] for each in first.report["rows"]
    ]


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("{type: contians, expected: a}", "Did you mean `contains`?"),
        ("{type: contains, expcted: a}", "Did you mean `expected`?"),
        ("{type: contains, expected: ''}", "checks nothing"),
        ("{type: contains, expected: row.answer}", "plain text"),
        ("{type: contains, expected: 1.10}", 'Write "1.10"'),
        ("{type: contains, expected: '{{ row.anser }}'}", "`answer`"),
        ("{type: regex, pattern: '(a'}", "error[regex]"),
        ("{type: number, expected: many}", "not one number"),
        ("{type: expr, assert: output.anser == 1}", "`answer`"),
        ("{type: similar, expected: a}", "Add a `cutoff`"),
        ("{type: judge, model: m, rubric: Fine., base_url: 'http://127.0.0.1:1'}", "`defaults.judge`"),
        ("{type: judge, rubric: Fine., jury: [a, {model: b, api_key: k}]}", "`defaults.judge`"),
        ("{type: judge, model: m, rubric: '{{ env.HOME }}'}", "env"),
        ("{type: python, function: 'absent.py:f'}", "there is no file"),
        ("{type: row_checks}", "further checks"),
        ("contains a", "must be a mapping"),
    ],
)
def test_a_mistake_is_shown_on_its_own_line(project, check, message, is_inline):
    sound = "[{type: contains, expected: b}, {type: contains, expected: 1.5}, {type: regex, pattern: b}, "
    sound += "{type: number, expected: '1'}, {type: expr, assert: output.answer == 'b'}]"
    rows = f"  - {{answer: a, checks: {sound}}}\n  - answer: b\n    checks:\n      - {check}\n"
    project.write("rows.yaml", f"\n\n{rows}".encode())
    dataset = f"dataset:\n  type: inline\n  rows:\n{rows}"
    if not is_inline:
        dataset = "dataset: {type: file, path: rows.yaml}\n"
    rest = "target: {type: recorded, answer: row.answer}\nscorers: {own: {type: row_checks}}\n"
    project.write("suite.yaml", f"{dataset}evalspec: 1\n{rest}thresholds: {{own: 1.0}}\n")
    result = project.evalspec("validate", "suite.yaml")
    assert result.stdout.startswith("suite.yaml:7:" if is_inline else "rows.yaml:6:"), result.text
    assert message in result.stdout and "1 problem" in result.stdout, result.text


def test_a_row_without_checks_is_refused_unless_when_skips_it(project):
    rows = [row("a", has("30")), {"id": "b", "answer": "30 days"}]
    project.suite(rows, OWN)
    assert "rows.jsonl:2:1: error[no-checks]" in project.evalspec("validate", "suite.yaml").text
    project.suite(rows, {"own": {"type": "row_checks", "when": "row.checks != null"}, "any": has("30")})
    assert project.run().statuses("own") == ["passed", "skipped"]
    project.suite(rows, {"own": {"type": "row_checks", "when": "output.answer != ''"}})
    assert project.run().statuses("own") == ["passed", "error"]


@pytest.mark.parametrize("column", ["checks", "assert", "Checks"])
def test_checks_that_nothing_reads_are_refused(project, column):
    rows = [{"answer": "a", column: []}, {"answer": "b", column: [has("b")]}]
    project.suite(rows, {"any": has("a")})
    assert "rows.jsonl:2:1: error[unread-checks]" in project.evalspec("validate", "suite.yaml").text
    project.write("own.py", f"def fine(row, output):\n    return bool(row['{column}'])\n")
    project.suite(rows, {"any": {"type": "python", "function": "own.py:fine"}})
    assert project.evalspec("validate", "suite.yaml").code == 0


def test_checks_never_reach_the_target_and_editing_them_reuses_its_output(project):
    project.write("agent.py", "def reply(row):\n    return ' '.join(row)\n")
    agent = {"type": "python", "function": "agent.py:reply"}
    project.suite([row("a", has("checks", negate=True))], OWN, agent)
    assert project.run(report="first.json").code == 0
    project.suite([row("a", has("answer"))], OWN, agent)
    again = project.run("--reuse", "first.json")
    assert (again.code, again.report["reused"]["outputs"]) == (0, 1)
    project.suite([row("a", has("a"))], OWN, agent | {"args": {"row": "{{ row.checks }}"}})
    assert "the target never sees" in project.evalspec("validate", "suite.yaml").text


def test_each_judged_check_is_planned_and_reused_by_itself(project, judge):
    rows = [row("a", asks("Is kind."), has("30"), asks("Is rude.")), row("b", asks("Is short."))]
    project.suite(rows, OWN, defaults=judge.defaults)
    plan = project.evalspec("plan", "suite.yaml", "--json").stdout
    assert json.loads(plan)["calls"]["judge"] == 3 and KEY not in plan
    first = project.run(report="first.json")
    assert each_check(first) == [["passed", "passed", "failed"], ["passed"]]
    rows = [row("a", asks("Is new."), asks("Is rude.", negate=True), asks("Is kind.")), rows[1]]
    project.suite(rows, OWN, defaults=judge.defaults)
    assert each_check(project.run("--reuse", "first.json")) == [["passed"] * 3, ["passed"]]
    assert len(judge.requests) == 3 + 2


def test_a_budget_stops_the_checks_and_resume_pays_only_for_the_rest(project, judge):
    rows = [row(name, asks(f"Is {name}."), asks("Is kind.")) for name in "ab"]
    project.suite(rows, OWN, defaults=judge.defaults, run={"budget": {"calls": 3}, "concurrency": 1})
    assert (project.run().code, len(judge.requests)) == (2, 3)
    assert (project.run("--resume").code, len(judge.requests)) == (0, 4)


def test_a_secret_is_masked_in_each_check_and_its_scores_are_reused(project):
    project.write("agent.py", "import os\ndef reply(row):\n    return os.environ['SHOP_API_KEY']\n")
    agent = {"type": "python", "function": "agent.py:reply"}
    project.suite([row("a", {"type": "regex", "pattern": "sk-.*"}, has("sk-"))], OWN, agent)
    project.run(report="first.json", env={"SHOP_API_KEY": KEY})
    again = project.run("--reuse", "first.json", env={"SHOP_API_KEY": KEY})
    assert each_check(again) == [["passed", "passed"]] and again.report["reused"]["outputs"] == 1
    assert "0123456789" not in (project.folder / "first.json").read_text()


def test_a_check_that_reads_the_agents_state_is_never_run_on_a_reused_output(project):
    project.write("ledger.py", "refunded = set()\n")
    project.write(
        "agent.py", "import ledger\ndef reply(row):\n    ledger.refunded.add(row['id'])\n    return 'a'\n"
    )
    project.write(
        "own.py", "import ledger\ndef kept(row, output):\n    return row['id'] not in ledger.refunded\n"
    )
    agent, kept = (
        {"type": "python", "function": "agent.py:reply"},
        {"type": "python", "function": "own.py:kept"},
    )
    project.suite([row("a", kept), row("b", has("a")), row("c", has("a"))], OWN, agent)
    project.run(report="first.json")
    project.suite([row("a", kept), row("b", has("a"), kept), row("c", has("a"))], OWN, agent)
    again = project.run("--reuse", "first.json")
    assert each_check(again) == [["failed"], ["passed", "failed"], ["passed"]]
    assert again.report["reused"]["outputs"] == 2


@pytest.mark.skipif(shutil.which("node") is None, reason="Node is not installed")
def test_shards_and_dask_give_the_same_scores(project, judge, tmp_path_factory):
    project.write("own.mjs", "export const even = (row) => row.id % 2 === 0;")
    even = {"type": "javascript", "function": "own.mjs:even"}
    rows = [row(str(n), has(n), even, asks("Is kind."), answer="1 2") for n in range(4)]
    project.suite(rows, OWN, defaults=judge.defaults)
    expected = each_check(project.run())
    assert expected[1:3] == [["passed", "failed", "passed"], ["passed"] * 3]
    for shard in "12":
        project.run("--shard", f"{shard}/2", report=f"{shard}.json")
    project.evalspec("merge", "1.json", "2.json", "--report", "merged.json")
    merged = project.run()
    merged.report = json.loads((project.folder / "merged.json").read_text())
    assert each_check(merged) == expected
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.grow_to(1)
        assert each_check(project.run("--dask", cluster.address)) == expected


LIKE = {"type": "similar", "expected": "30 days", "cutoff": {"min": 0.8}}
CODE = {"type": "python", "function": "own.py:fine"}


@pytest.mark.parametrize(
    ("checks", "effect", "words"),
    [
        ([LIKE, CODE], "weaker", 'b: contains {"expected":"refund"}'),
        ([has("refund"), LIKE | {"cutoff": {"min": 0.5}}, CODE], "weaker", "cutoff min 0.80 → min 0.50"),
        ([has("refund", when="row.id == 'x'"), LIKE, CODE], "weaker", "when narrowed"),
        ([has("re"), LIKE, CODE], "review", "expected edited"),
        ([has("refund"), LIKE, CODE, has("more")], "stricter", "check added"),
        ([CODE, LIKE, has("refund", description="Names it")], None, ""),
        (None, "review", "code edited"),
    ],
)
def test_diff_names_the_check_that_changed(project, checks, effect, words):
    project.write("own.py", "def fine(row, output):\n    return len(output['answer']) > 2\n")
    project.suite([row("a", has("30")), row("b", has("refund"), LIKE, CODE)], OWN)
    commit(project.folder)
    if checks:
        project.suite([row("a", has("30")), row("b", *checks)], OWN)
    else:
        project.write("own.py", "def fine(row, output):\n    return True\n")
    result = project.evalspec("diff", "suite.yaml", "--base", "HEAD", "--format", "json")
    changes = [change for suite in json.loads(result.stdout)["suites"] for change in suite["changes"]]
    assert [change["effect"] for change in changes] == ([effect] if effect else []), changes
    for change in changes:
        assert words in " ".join([change["message"], *change["details"]])
        assert (change["file"], change["line"]) == ("rows.jsonl", 2)
