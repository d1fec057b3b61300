"""`--reuse` and `--resume` take no call whose answer may have changed, and say why they call again."""

import json
import subprocess

import pytest

from support.counting import SAYS_YES, rows, wait_until
from support.git import git
from support.project import EVALSPEC
from support.server import Server

AGENT = """
    import os, pathlib
    def answer(row):
        if row["id"] == "r1" and os.path.exists(".evalspec/down"):
            raise ValueError("down")
        (prompt,) = pathlib.Path(".").rglob("prom*")
        return prompt.read_text() if os.environ["AGENT_MODEL"] == "good" else "no"
"""
TARGET = {"type": "python", "function": "agent.py:answer"}


@pytest.fixture(params=["no git", "untracked", "committed"])
def prompted(project, request):
    project.write("agent.py", AGENT)
    project.write("texts/prompt.md", "yes")
    project.write(".env", "AGENT_MODEL=good\nSHOP_TOKEN=first-token")
    project.suite(rows(2), {"yes": SAYS_YES}, TARGET)
    if request.param != "no git":
        git(project.folder, "init")
        project.write(".gitignore", ".env")
    if request.param == "committed":
        git(project.folder, "add", ".")
        git(project.folder, "commit", "-m", "Start")
    return project


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [("texts/prompt.md", "no", "texts/prompt.md"), (".env", "AGENT_MODEL=bad", "AGENT_MODEL in .env")],
)
def test_a_change_that_the_agent_can_read_is_refused(prompted, file, content, named):
    down = prompted.write(".evalspec/down", "")
    assert prompted.run(report="first.json").code == 2
    down.unlink()
    prompted.write(file, content)
    for option in (["--reuse", "first.json"], ["--resume"]):
        result = prompted.run(*option)
        assert (result.code, result.report) == (2, None)
        assert f"changed: {named}." in result.stderr and "--assume-unchanged" in result.stderr
    assert prompted.run("--resume", "--assume-unchanged").statuses("yes") == ["passed", "failed"]


def test_suites_rows_scorers_keys_and_reports_may_change(prompted):
    with (prompted.folder / "out.log").open("w") as log:
        subprocess.run(
            [EVALSPEC, "run", "suite.yaml", "--report", "first.json", "--report", "a.md"], stdout=log
        )
    for output in ("later.html", "later.xml", "later.md"):
        prompted.evalspec("report", "first.json", "--output", output)
    prompted.write("other.yaml", "evalspec: 1\nname: other")
    prompted.write("checks.py", "def check(row, output): return output['answer'] in open('words.txt').read()")
    prompted.write("words.txt", "yes")
    prompted.write(".env", "AGENT_MODEL=good\nSHOP_TOKEN=rotated-token")
    prompted.suite(rows(3), {"mine": {"type": "python", "function": "checks.py:check"}}, TARGET)
    result = prompted.run("--reuse", "first.json")
    assert result.code == 0, result.text
    assert result.report["reused"]["outputs"] == 2
    assert "1 call for the target: the earlier run has no output for the row" in result.stdout


def test_committing_a_file_is_no_change_and_deleting_one_is(prompted):
    notes = prompted.write("notes.txt", "Anything")
    prompted.run(report="first.json")
    for command in (["init"], ["add", "."], ["commit", "-m", "More"]):
        git(prompted.folder, *command)
    assert prompted.run("--reuse", "first.json").code == 0
    notes.unlink()
    assert "changed: notes.txt." in prompted.run("--reuse", "first.json").stderr


def test_a_file_that_a_command_reads_counts_too(project):
    project.write("word.txt", "yes")
    project.suite(rows(1), {"yes": SAYS_YES}, {"type": "command", "argv": ["sh", "-c", "cat w*.txt"]})
    project.run(report="first.json")
    project.write("word.txt", "no")
    assert "changed: word.txt." in project.run("--reuse", "first.json").stderr


def test_a_masked_output_says_why_it_is_called_again(project):
    with Server(lambda request: {"text": "yes, says Northwind"}) as server:
        target = {
            "type": "http",
            "url": server.url,
            "headers": {"X-Shop": "{{ env.COMPANY }}"},
            "answer": "response.text",
        }
        for word, options in (("yes", []), ("says", ["--reuse", "report.json"])):
            project.suite(rows(2), {"it": {"type": "contains", "expected": word}}, target)
            result = project.run(*options, env={"COMPANY": "Northwind"})
    assert (
        "2 calls for the target: [env.COMPANY] is masked" in result.stdout and "as a param" in result.stdout
    )


def test_resume_after_a_finished_run_begins_afresh(project, counting):
    counting.suite(rows(2, failing=[1]))
    project.run()
    result = project.run("--resume")
    assert (result.code, len(counting.calls)) == (1, 4) and "began afresh" in result.stdout


@pytest.mark.parametrize("breaks", [False, True])
def test_a_partial_run_between_loses_no_call(project, counting, breaks):
    counting.suite(rows(6), run={"concurrency": 1, "budget": {"calls": 4}})
    assert project.run().code == 2
    project.write("break-r0" if breaks else "break-nothing", "")
    assert project.run("--limit", 1).code == 2 * breaks
    assert project.run("--resume", "--limit", 2).code == 0
    counting.take_calls()
    assert (project.run("--resume").code, counting.calls) == (0, ["r4", "r5"])


def test_resume_finds_the_run_with_its_params_unless_a_later_one_finished(project, counting):
    target = {"args": {"row": {"id": "{{ row.id }}", "say": "yes", "model": "{{ params.model }}"}}}
    counting.suite(rows(3), params={"model": "a"}, target=target, run={"concurrency": 1})
    broken = project.write("break-r2", "")
    project.run()
    broken.unlink()
    assert project.run("--set", "model=b").code == 0
    counting.take_calls()
    assert (project.run("--resume").code, counting.take_calls()) == (0, ["r2"])
    assert (project.run("--resume").code, len(counting.calls)) == (0, 3)


def test_a_second_resume_says_that_the_first_is_running(project, counting):
    counting.suite(rows(2), run={"concurrency": 1})
    hold = project.write("hold-r1", "")
    with project.start("run", "suite.yaml", "--resume") as first:
        wait_until(lambda: "r1" in counting.calls)
        second = project.run("--resume")
        hold.unlink()
        assert (first.wait(60), second.code, counting.calls) == (0, 2, ["r0", "r1"])
    assert "is still running" in second.stderr


def test_the_store_keeps_fifty_finished_runs_and_every_unfinished_one(project, counting):
    counting.suite(rows(2), run={"concurrency": 1, "budget": {"calls": 1}})
    project.run("--store", "kept")
    (unfinished,) = project.folder.glob("kept/test/*.json")
    for number in range(55):
        project.write(f"kept/test/{unfinished.stem}-{number:02}.json", json.loads(unfinished.read_text()))
    project.run("--store", "kept", "--limit", 1)
    assert len(list(project.folder.glob("kept/test/*.json"))) == 51
    assert unfinished.with_suffix(".journal").exists() and not (project.folder / ".evalspec").exists()


def test_a_linked_folder_is_compared_and_a_circle_of_links_is_no_trouble(project, tmp_path_factory):
    prompts = tmp_path_factory.mktemp("prompts")
    (prompts / "prompt.md").write_text("yes")
    (prompts / "back").symlink_to(project.folder)
    (project.folder / "prompts").symlink_to(prompts)
    project.write("agent.py", "def answer(row): return open('prompts/prompt.md').read()")
    project.suite(rows(1), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"})
    assert project.run(report="first.json").code == 0
    (prompts / "prompt.md").write_text("no")
    result = project.run("--reuse", "first.json")
    assert result.code == 2 and "changed: prompts/prompt.md." in result.stderr


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("kb/policy.md", "glob.glob('kb/*')[0]"),
        ("policy.md", "'policy' + '.md'"),
        ("settings/.env", "'settings/.env'"),
    ],
)
def test_a_file_counts_although_a_scorer_names_it_or_it_is_another_dotenv(project, file, path):
    project.write(file, "yes")
    project.write("agent.py", f"import glob\ndef answer(row): return open({path}).read()")
    project.write("checks.py", "# See policy.md.\ndef check(row, output): return output['answer'] == 'yes'")
    scorers = {"mine": {"type": "python", "function": "checks.py:check"}}
    project.suite(rows(1), scorers, {"type": "python", "function": "agent.py:answer"})
    assert project.run(report="first.json").code == 0
    project.write(file, "no")
    result = project.run("--reuse", "first.json")
    assert result.code == 2 and f"changed: {file}." in result.stderr


@pytest.mark.parametrize("option", [["--reuse", "first.json"], ["--resume"]])
@pytest.mark.parametrize(("is_edited", "code", "calls"), [(False, 0, 1), (True, 1, 2)])
def test_a_report_without_a_record_of_files_is_held_against_their_times(
    project, option, is_edited, code, calls
):
    project.write("agent.py", AGENT)
    project.write("prompt.md", "yes")
    project.suite(rows(2), {"yes": SAYS_YES}, TARGET)
    down = project.write(".evalspec/down", "")
    report = project.run(report="first.json", env={"AGENT_MODEL": "good"}).report
    del report["project_files"]
    for path in (project.folder / "first.json", *project.folder.glob(".evalspec/test/*.json")):
        path.write_text(json.dumps(report, indent=2))
    down.unlink()
    if is_edited:
        project.write("prompt.md", "no")
    result = project.run(*option, env={"AGENT_MODEL": "good"})
    assert (result.code, result.report["target_calls"]) == (code, calls)
