import json
import shutil
import signal
import threading
import time
import xml.etree.ElementTree as ET

import pytest

from evalspec.runtime.journal.store import RUNS_KEPT
from support.server import Reply, Server

YES = {"right": {"type": "equals", "expected": "yes"}}


def line(result, start):
    return next(each for each in result.stdout.splitlines() if each.startswith(start))


def test_the_table_names_the_cheapest_that_passes_and_the_real_gaps(models, reports):
    models.write("large", "medium", "small")
    documents = [f"--report=all.{suffix}" for suffix in ("md", "xml", "html")]
    result = models.run("--report-dir", "out", *documents)
    assert (result.code, result.calls) == (1, {"large": 40, "medium": 40, "small": 40})
    assert line(result, "│ small").split()[2:6] == ["failed", "0.50", "✕", "1.00"]
    assert "medium is the cheapest" in line(result, "cheapest")
    assert line(result, "differs") == "differs : on right, worse than large: small (-0.50)"
    assert result.stdout.splitlines()[-1] == "verdict : failed, 2 of 3 runs passed, 1 failed (exit 1)"
    verdicts = {name: report["verdict"] for name, report in reports().items()}
    assert verdicts == {"suite@large": "passed", "suite@medium": "passed", "suite@small": "failed"}
    folder = models.project.folder
    assert "| small | failed | 0.50 ✕ |" in (folder / "all.md").read_text()
    assert len({case.get("classname") for case in ET.parse(folder / "all.xml").iter("testcase")}) == 3
    assert "medium" in (folder / "all.html").read_text()


def test_saved_reports_give_the_same_table(models):
    models.write("large", "medium", "small")
    ran = models.run("--report-dir", "out", "--report", "all.md", "--report", "all.html")
    paths = [f"out/suite@{name}.json" for name in ("large", "medium", "small")]
    shown = models.project.evalspec("report", *paths)
    assert [line(shown, start) for start in ("│ small", "cheapest", "differs")] == [
        line(ran, start) for start in ("│ small", "cheapest", "differs")
    ]
    for suffix in ("md", "html"):
        models.project.evalspec("report", *paths, "-o", f"saved.{suffix}")
        made, saved = ((models.project.folder / f"{name}.{suffix}").read_text() for name in ("all", "saved"))
        assert (made == saved, "medium is the cheapest" in saved) == (True, True)
    models.project.write("rows.jsonl", [{"id": "r0", "text": "30"}])
    models.run("--variant", "small", "--report-dir", "out")
    assert "did not all run on the same rows" in models.project.evalspec("report", *paths).stdout


def test_wide_names_keep_the_columns_straight(project):
    project.suite([{"answer": "yes"}], YES, params={"n": "a"})
    result = project.evalspec("run", "suite.yaml", "--matrix", "n=大型模型,abcdefgh,a")
    table = [each.replace("大型模型", "12345678") for each in result.stdout.splitlines() if "│ n=" in each]
    assert [each.index("passed") for each in table] == [14] * 3


def test_an_unknown_cost_is_not_the_lowest(models):
    models.write("large", "free")
    assert (
        "large is the cheapest variant that passes, leaving out those without a cost: free"
        in models.run().stdout
    )


def test_a_matrix_runs_every_combination(models, reports):
    models.write()
    result = models.run("--matrix", "model=large,medium", "--matrix", 'note=x,"y, z"', "--report-dir", "out")
    assert (result.code, result.calls) == (0, {"large": 80, "medium": 80})
    params = sorted(tuple(report["params"].values()) for report in reports().values())
    assert params == [("large", "x"), ("large", "y, z"), ("medium", "x"), ("medium", "y, z")]


def test_a_secret_in_a_matrix_names_nothing(models):
    models.write(params={"model": "large", "api_token": "none"})
    result = models.run("--matrix", "api_token=first-secret,second-secret", "--report-dir", "out")
    assert "api_token=#2" in result.stdout
    files = [path for path in models.project.folder.rglob("*") if path.is_file()]
    assert "-secret" not in result.text + "".join(str(path) + path.read_text() for path in files)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("--set note=a --set note=b", "`note` is given twice"),
        ("--set note=a --matrix note=b,c", "both --set and --matrix"),
        ("--set model=free", "tell the variants `large` and `small` apart"),
        ("--matrix note=a,a", "a value twice"),
        ("--matrix note=a,", "an empty value"),
        ("--matrix nots=a,b", "Did you mean `note`?"),
        ("--variant smal", "Did you mean `small`?"),
        ("--shard 1/2", "--shard needs a single run"),
        ("--report all.json", "Use --report-dir"),
        ("--baseline rows.jsonl", "Give a folder"),
        ("--reuse .", "has no report of these runs"),
    ],
)
def test_what_cannot_work_is_refused_before_a_call(models, args, words):
    models.write("large", "small")
    result = models.run(*args.split())
    assert (result.code, result.calls) == (2, {})
    assert words in result.stderr


def test_one_variant_can_be_sharded(models):
    models.write("large", "small")
    for index in (1, 2):
        models.run("--variant", "small", "--shard", f"{index}/2", "--report", f"{index}.json")
    merged = models.project.evalspec("merge", "1.json", "2.json")
    assert (merged.code, "test · small" in merged.stdout) == (1, True)


def test_each_run_pairs_with_its_own_baseline_and_reuses_its_own_calls(models, reports):
    thresholds = {"right": {"min": 0.4, "max_drop": 0.1}}
    models.write("large", "small", thresholds=thresholds)
    assert models.run("--report-dir", "old", "--no-baseline").code == 0
    again = models.run("--baseline", "old", "--reuse", "old")
    assert (again.code, again.calls) == (0, {})
    variants = {name: {"params": {"model": "small"}} for name in ("large", "small", "new")}
    models.write(thresholds=thresholds, variants=variants)
    result = models.run("--baseline", "old", "--report-dir", "out")
    verdicts = {report["variant"]: report["verdict"] for report in reports().values()}
    assert (result.code, verdicts) == (2, {"large": "failed", "small": "passed", "new": "error"})
    assert "large: right: dropped 0.50 from the baseline" in result.stdout


def test_resume_pays_only_for_what_the_command_left_undone(models):
    models.write("large", "medium", "free")
    models.down = {"medium"}
    assert models.run().code == 2
    # How many it makes varies, since a run whose first calls all fail is stopped.
    assert list(models.run("--resume").calls) == ["medium"]
    models.down = set()
    result = models.run("--resume")
    assert (result.code, result.calls) == (0, {"medium": 20})
    assert models.run("--resume").calls == {"large": 40, "medium": 40, "free": 40}


def test_resume_after_one_run_could_not_start(models):
    models.write(variants={"large": {}, "small": {"params": {"modle": "small"}}})
    assert models.run().calls == {"large": 40}
    assert models.run("--resume").calls == {}
    models.write("large", "small")
    assert models.run("--resume").calls == {"small": 40}


def test_every_variant_keeps_its_last_runs(project):
    project.suite([{"answer": "yes"}], YES, params={"n": 0})
    matrix = f"n={','.join(map(str, range(RUNS_KEPT + 5)))}"
    assert project.evalspec("run", "suite.yaml", "--matrix", matrix).code == 0
    assert len(list(project.folder.glob(".evalspec/*/*.json"))) == RUNS_KEPT + 5


def test_each_run_has_its_own_budget(models, reports):
    models.write("large", "medium", run={"budget": {"calls": 40}})
    assert models.run().code == 0


def test_runs_go_on_together(project):
    everyone = threading.Barrier(6, timeout=30)
    with Server(lambda request: {"said": "yes", "place": everyone.wait()}) as server:
        target = {
            "type": "http",
            "url": server.url,
            "body": {"n": "{{ params.n }}"},
            "answer": "response.said",
        }
        project.suite([{"id": "a"}], YES, target, params={"n": 0}, run={"retries": 0})
        result = project.evalspec("run", "suite.yaml", "--matrix", "n=1,2,3,4,5,6")
    assert result.code == 0, result.text


def test_a_diagnostic_takes_no_line_of_the_suite_into_a_report(models):
    models.write(variants={"large": {}, "odd": {"target": {"api_key": "spelt-out-key", "modle": "x"}}})
    result = models.run("--report-dir", "out", "--report", "all.md")
    assert "spelt-out-key" in result.stderr
    for name in ("all.md", "out/suite@odd.json"):
        text = (models.project.folder / name).read_text()
        assert ("modle" in text, "spelt-out-key" in text) == (True, False)


def test_runs_learn_a_hosts_limit_together(project):
    """Only one run is told that the quota is spent, so by itself the other would not wait."""
    spent = {"x-ratelimit-limit-requests": "2", "x-ratelimit-remaining-requests": "0"}
    spent["x-ratelimit-reset-requests"] = "3s"
    both_began, arrivals = threading.Barrier(2), []

    def answer(request):
        arrivals.append(time.monotonic())
        if request.json["row"] == 0:
            both_began.wait(30)
            if request.json["n"] == 1:
                return Reply({"said": "yes"}, 200, spent)
            time.sleep(0.5)
        return {"said": "yes"}

    with Server(answer) as server:
        target = {
            "type": "http",
            "url": server.url,
            "body": {"n": "{{ params.n }}", "row": "{{ row.row }}"},
            "answer": "response.said",
        }
        project.suite([{"row": 0}, {"row": 1}], YES, target, params={"n": 0}, run={"concurrency": 1})
        result = project.evalspec("run", "suite.yaml", "--matrix", "n=1,2")
    assert (result.code, len(arrivals)) == (0, 4), result.text
    assert arrivals[2] - arrivals[1] > 1


def test_runs_share_a_rate_limit(project):
    """Each run makes one call, so by itself none would wait."""
    arrivals = []
    with Server(lambda request: arrivals.append(time.monotonic()) or {"said": "yes"}) as server:
        body = {"n": "{{ params.n }}"}
        target = {"type": "http", "url": server.url, "body": body, "answer": "response.said"}
        project.suite([{"id": "a"}], YES, target, params={"n": 0}, run={"rate_limit": "2/s"})
        assert project.evalspec("run", "suite.yaml", "--matrix", "n=1,2,3,4").code == 0
    assert max(arrivals) - min(arrivals) > 0.75


def test_an_interrupt_leaves_every_run_to_be_resumed(project, reports):
    stuck, released = threading.Barrier(3, timeout=30), threading.Event()

    def answer(request):
        if request.json["id"] == "b" and not released.is_set():
            stuck.wait()
            released.wait(30)
        return {"said": "yes"}

    with Server(answer) as server:
        body = {"id": "{{ row.id }}", "n": "{{ params.n }}"}
        target = {"type": "http", "url": server.url, "body": body, "answer": "response.said"}
        project.suite([{"id": each} for each in "abc"], YES, target, params={"n": 0}, run={"concurrency": 1})
        command = ("run", "suite.yaml", "--matrix", "n=1,2", "--report-dir", "out")
        with project.start(*command) as process:
            stuck.wait()
            process.send_signal(signal.SIGINT)
            assert "interrupted by SIGINT" in process.communicate(timeout=60)[0]
        released.set()
        assert (process.returncode, [len(each["rows"]) for each in reports().values()]) == (2, [1, 1])
        server.requests.clear()
        assert project.evalspec(*command, "--resume").code == 0
        assert sorted(request.json["id"] for request in server.requests) == ["b", "b", "c", "c"]


AGENT = """
    import os
    calls = []
    def answer(row):
        calls.append(row)
        if os.path.exists(os.environ.get("BREAK", "")) and row["id"] == "b":
            raise RuntimeError
        return f"{os.environ.get('WHO')} {len(calls)}"
"""


@pytest.fixture
def twins(project):
    """Two suites of one name, in folders of their own."""
    project.write("agent.py", AGENT)
    scorers = {"said": {"type": "expr", "assert": "len(output.answer) > 0"}}
    target = {"type": "python", "function": "agent.py:answer"}
    project.suite([{"id": "a"}, {"id": "b"}], scorers, target, run={"concurrency": 1})
    for name in ("one", "two"):
        (project.folder / "evals" / name).mkdir(parents=True)
        for file in ("agent.py", "suite.yaml", "rows.jsonl"):
            shutil.copy(file, f"evals/{name}")
    return project


def test_suites_share_neither_environment_nor_workers(twins, reports):
    twins.write("evals/one/.env", "WHO=first")
    twins.write("evals/two/more.yaml", "evalspec: 1\nextends: suite.yaml\nvariants: {x: {}, y: {}}")
    result = twins.evalspec("run", "evals", "--report-dir", "out")
    answers = {name: [row["output"]["answer"] for row in each["rows"]] for name, each in reports().items()}
    assert answers.pop("evals.one.suite") == ["first 1", "first 2"]
    assert list(answers.values()) == [["None 1", "None 2"]] * 3
    assert "pass    : test (evals/two/suite.yaml)" in result.stdout
    assert result.stdout.count("(exit ") == 1


def test_suites_of_one_name_resume_their_own_calls(twins, reports):
    from support.git import commit

    twins.write("evals/one/.env", "WHO=first")
    twins.write("evals/two/.env", "WHO=second\nBREAK=broken")
    twins.write(".gitignore", "broken")
    broken = twins.write("broken", "")
    commit(twins.folder)
    command = ("run", "evals", "--report-dir", "out", "--report", "all.md")
    assert twins.evalspec(*command).code == 2
    broken.unlink()
    # Neither this nor the reports are a change to the other suite's agent.
    twins.write("evals/one/rows.jsonl", [{"id": "a"}, {"id": "b"}, {"id": "c"}])
    result = twins.evalspec(*command, "--resume")
    assert result.code == 0, result.text
    found = {
        name: (each["target_calls"], each["rows"][0]["output"]["answer"]) for name, each in reports().items()
    }
    assert found == {"evals.one.suite": (1, "first 1"), "evals.two.suite": (1, "second 1")}


@pytest.mark.parametrize("option", ["--resume", "--reuse=out"])
def test_changed_files_in_one_suite_are_refused_before_another_pays(twins, reports, option):
    for name in ("one", "two"):
        twins.write(f"evals/{name}/.env", "BREAK=broken")
    twins.write("broken", "")
    command = ("run", "evals", "--report-dir", "out")
    assert twins.evalspec(*command).code == 2
    (twins.folder / "broken").unlink()
    before = reports()
    twins.write("evals/two/notes.txt", "The agent may read this.")
    result = twins.evalspec(*command, option)
    assert (result.code, "notes.txt" in result.stderr, reports()) == (2, True, before)
    assert twins.evalspec(*command, option, "--assume-unchanged").code == 0
    assert [each["target_calls"] for each in reports().values()] == [1, 1]


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("suite.yaml", "evalspec: 1\nscorers: [", "error[yaml]"),
        ("agent.py", "import nothing\n" + AGENT.replace("\n    ", "\n"), "nothing"),
    ],
)
def test_a_run_that_cannot_start_is_an_error_everywhere_and_stops_no_other(twins, reports, file, text, words):
    command = (
        "run",
        "evals",
        "--report-dir",
        "out",
        *(f"--report=all.{each}" for each in ("md", "xml", "html")),
    )
    assert twins.evalspec(*command).code == 0
    twins.write(f"evals/one/{file}", text)
    result = twins.evalspec(*command)
    assert (result.code, words in result.stdout) == (2, True)
    verdicts = {name: each["verdict"] for name, each in reports().items()}
    assert verdicts == {"evals.one.suite": "error", "evals.two.suite": "passed"}
    assert ET.parse("all.xml").getroot().get("errors") == "1"
    assert "1 incomplete" in (twins.folder / "all.md").read_text()


def test_a_folder_runs_whole_suites_and_gives_a_param_to_those_that_declare_it(project, reports):
    base = json.loads(project.suite([{"answer": "yes"}], YES).read_text())
    thresholds = base.pop("thresholds")
    project.write("suite.yaml", base)
    child = {"evalspec": 1, "extends": "suite.yaml", "thresholds": thresholds}
    project.write("a.yaml", child | {"params": {"n": 1}})
    project.write("b.yaml", child)
    for paths in (["."], ["a.yaml", "b.yaml", "suite.yaml", "a.yaml"]):
        assert project.evalspec("run", *paths, "--set", "n=2", "--report-dir", "out").code == 0
        assert {name: each["params"] for name, each in reports().items()} == {"a": {"n": 2}, "b": {}}
    assert project.evalspec("run", ".", "--set", "m=2").code == 2
