"""Runs the steps of action.yml as a runner would, with a dict for the cache."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from support.git import commit
from support.project import REPOSITORY

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
EXPRESSION = re.compile(r"\$\{\{ ([\w.-]+) \}\}")
ECHO = {"type": "expr", "assert": "output.answer == row.text"}
AGENT = """
    def answer(text):
        with open("calls.log", "a") as log:
            log.write("x")
        if text == "crash":
            raise RuntimeError
        return "wrong" if int(text) < WRONG else text
"""


class Runner:
    def __init__(self, project, temp):
        self.project, self.temp, self.cache, self.runs = project, temp, {}, 0

    def write(self, *, wrong=0, threshold=0.5, texts=range(10), scorers=("echo",)):
        self.project.write("agent.py", AGENT.replace("WRONG", str(wrong)))
        self.project.suite(
            [{"id": f"r{text}", "text": str(text)} for text in texts],
            dict.fromkeys(scorers, ECHO),
            {"type": "python", "function": "agent.py:answer", "args": {"text": "{{ row.text }}"}},
            thresholds={name: {"min": threshold, "max_drop": 0.1} for name in scorers},
            params={"note": ""},
        )

    def __call__(self, event, base="", **inputs):
        self.runs += 1
        context = {"github.run_id": self.runs, "github.run_attempt": 1}
        context |= {
            "github.event.repository.default_branch": "" if event == "schedule" else "main",
            "steps.install.outputs.scripts": Path(sys.executable).parent,
            "github.event.pull_request.base.sha": base,
        }

        def fill(text):
            return EXPRESSION.sub(lambda match: str(context.get(match[1], "")), text)

        given = {"suite": "suite.yaml", "python": sys.executable} | inputs
        for name, each in ACTION["inputs"].items():
            context[f"inputs.{name}"] = given.get(name, fill(each.get("default", "")))
        summary, outputs, log, code = self.temp / f"summary-{self.runs}", self.temp / "outputs", "", 0
        env = os.environ | {
            "GITHUB_ACTION_PATH": str(REPOSITORY),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_REF": "refs/pull/1/merge" if event == "pull_request" else "refs/heads/main",
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_TEMP": str(self.temp),
        }
        for step in STEPS[1:]:
            name, _, wanted = step.get("if", "").partition(" == ")
            if code or (name and repr(context.get(name)) != wanted):
                continue
            if "uses" in step:
                self._cache(step["uses"], {key: fill(value) for key, value in step["with"].items()})
                continue
            outputs.write_text("")
            done = shell(step, env | {key: fill(value) for key, value in step["env"].items()})
            log, code = log + done.stdout + done.stderr, done.returncode
            for key, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
                context[f"steps.{step['id']}.outputs.{key}"] = value
        found = {name: fill(each["value"]) for name, each in ACTION["outputs"].items()}
        return SimpleNamespace(code=code, log=log, summary=summary.read_text(), **found)

    def _cache(self, action, given):
        """As in the real cache, an entry is found only under the path that it was saved with."""
        path = given["path"]
        if "/save@" in action:
            self.cache[path, given["key"]] = {each.name: each.read_bytes() for each in Path(path).iterdir()}
            return
        for (saved_path, key), files in self.cache.items():
            if saved_path == path and key.startswith(given["restore-keys"]):
                for name, content in files.items():
                    self.project.write(f"{path}/{name}", content)


def shell(step, env):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.fixture
def action(project, tmp_path_factory):
    runner = Runner(project, tmp_path_factory.mktemp("runner temp"))
    runner.write()
    runner.base = commit(project.folder)
    return runner


def test_the_main_branch_sets_the_baseline_for_pull_requests(action, tmp_path_factory):
    first = action("push")
    assert (first.code, first.diff, first.verdict, len(action.cache)) == (0, "skipped", "passed", 1), (
        first.log
    )
    assert "waived" in first.summary
    assert {each.suffix for each in Path(first.reports).iterdir()} == {".json", ".html", ".xml", ".md"}
    action.write(wrong=3)
    action.temp = tmp_path_factory.mktemp("another runner")
    worse = action("pull_request", action.base)
    assert (worse.code, worse.diff, worse.verdict, len(action.cache)) == (1, "passed", "failed", 1)


def test_a_pull_request_may_settle_early_and_the_baseline_stays_whole(action):
    action.write(texts=range(200))
    base = commit(action.project.folder)
    main = action("push", settle="true")
    assert (main.verdict, len(action.cache), "stopped early" in main.summary) == ("passed", 1, False)
    action.write(texts=range(200), wrong=190)
    worse = action("pull_request", base, settle="true", risk="0.02")
    assert (worse.code, worse.diff, worse.verdict, len(action.cache)) == (1, "passed", "failed", 1)
    assert "of 200 rows at a risk of 2%" in worse.summary


def test_a_failed_diff_fails_the_step_and_the_run_is_still_shown(action):
    action("schedule")
    action.write(threshold=0.4)
    result = action("pull_request", action.base)
    assert (result.code, result.diff, result.verdict) == (1, "failed", "passed")
    assert "::error file=suite.yaml" in result.log
    assert "min 0.50 → 0.40" in result.summary
    assert (Path(result.reports) / "report.md").read_text() in result.summary
    assert action("pull_request", action.base, **{"fail-on": "never"}).code == 0


def test_a_diff_that_cannot_be_made_fails_the_step(action):
    result = action("pull_request", "0" * 40, **{"no-baseline": "true"})
    assert (result.code, result.diff, result.verdict) == (1, "error", "passed")


def test_only_a_complete_run_of_the_branch_itself_becomes_a_baseline(action):
    assert action("pull_request_target", **{"no-baseline": "true"}).verdict == "passed"
    action.write(texts=[1, "crash"])
    result = action("push")
    assert (result.code, result.verdict, action.cache) == (1, "error", {})


def test_a_baseline_that_does_not_fit_is_replaced_and_costs_no_call(action, project):
    action("push")
    action.write(texts=range(20, 30))
    result = action("push")
    assert (result.code, len(action.cache)) == (0, 2), result.log
    assert "waived" in result.summary
    assert (project.folder / "calls.log").read_text() == "x" * 20
    action.cache = {key: {"suite.json": b"{"} for key in action.cache}
    assert action("push").code == 0


def test_an_error_of_the_run_is_not_blamed_on_the_baseline(action, project):
    action("push")
    action.write(texts=[*range(9), "crash"])
    result = action("push")
    assert (result.code, result.verdict, len(action.cache)) == (1, "error", 1)
    assert "RuntimeError" in result.summary
    assert "waived" not in result.summary
    assert (project.folder / "calls.log").read_text() == "x" * 20


@pytest.mark.parametrize("loss", ["evicted", "another branch", "committed"])
def test_a_pull_request_without_its_baseline_fails_before_any_call(action, project, loss):
    action("push")
    if loss == "committed":
        project.write(
            ".evalspec-baselines/suite.json", *(each["suite.json"] for each in action.cache.values())
        )
    if loss != "another branch":
        action.cache.clear()
    branch = "release" if loss == "another branch" else "main"
    result = action("pull_request", action.base, **{"baseline-branch": branch})
    assert (result.code, result.verdict) == (1, "error")
    assert f"Run this workflow on {branch}" in result.summary
    assert (project.folder / "calls.log").read_text() == "x" * 10


def test_only_a_gate_that_the_base_lacks_is_waived(action):
    action("push")
    action.write(wrong=3, scorers=("echo", "new"))
    result = action("pull_request", action.base)
    gates = json.loads((Path(result.reports) / "report.json").read_text())["gates"]
    assert [(each["status"], "waived" in each) for each in gates] == [("failed", False), ("passed", True)]
    action.write(texts=range(20, 30), scorers=("echo", "new"))
    unpaired = action("pull_request", action.base)
    assert unpaired.verdict == "error"
    assert "of echo cannot be checked" in unpaired.summary


def test_a_baseline_older_than_a_gate_of_the_base_waives_nothing(action, project):
    action("push")
    action.write(scorers=("echo", "new"))
    result = action("pull_request", commit(project.folder))
    assert result.verdict == "error"
    assert "of new cannot be checked" in result.summary


def test_a_new_suite_needs_no_baseline(action, project):
    shutil.copy("suite.yaml", "new.yaml")
    result = action("pull_request", action.base, suite="new.yaml")
    assert (result.code, result.verdict) == (0, "passed"), result.log


def test_a_folder_keeps_a_baseline_for_each_run(action, project):
    project.write("more.yaml", "evalspec: 1\nextends: suite.yaml\nvariants: {a: {}, b: {}}")
    project.write(".gitignore", "calls.log")
    base = commit(project.folder)
    main = action("push", suite=".")
    assert main.code == 0, main.log
    (first,) = action.cache.values()
    runs = {each.name for each in Path(main.reports, "runs").iterdir()}
    assert set(first) == runs == {"suite.json", "more@a.json", "more@b.json"}

    action.write(wrong=3)
    project.write("more.yaml", "evalspec: 1\nextends: suite.yaml\nvariants: {a: {}, b: {}, new: {}}")
    worse = action("pull_request", base, suite=".")
    assert (worse.diff, worse.verdict) == ("passed", "failed"), worse.log
    assert "1 of 4 runs passed, 3 failed" in worse.summary

    # A run that errs keeps its old baseline, and does not hold back the others'.
    crash = "{target: {args: {text: crash}}}"
    project.write("more.yaml", f"evalspec: 1\nextends: suite.yaml\nvariants: {{a: {{}}, b: {crash}}}")
    assert action("push", suite=".").verdict == "error"
    last = list(action.cache.values())[-1]
    assert [name for name in first if first[name] == last[name]] == ["more@b.json"]


def test_personal_data_is_only_in_the_json_report(action, project):
    private = {"email": "kim@example.org", "phone": 4155550132, "note": "Ask for Northwind"}
    private["photo"] = "data:image/png;base64,UEFTU1BPUlQ="
    private["chat"] = [{"type": "image_url", "image_url": {"url": private["photo"]}}]
    project.suite(
        [{"id": "a", "answer": "Write to kim@example.org"} | private],
        {"short": {"type": "expr", "assert": 'output.answer == "Hi"'}},
        groups={"who": {"by": "row.email", "thresholds": {"short": 1}}},
    )
    result = action("push")
    (cached,) = (each["suite.json"] for each in action.cache.values())
    reports = {each.suffix: each.read_text() for each in Path(result.reports).iterdir()}
    assert (result.verdict, "kim@example.org" in reports.pop(".json")) == ("failed", True)
    assert "Northwind" in reports[".html"]
    assert not re.search("Northwind|Write to", cached.decode())
    for text in (cached.decode(), result.log, result.summary, *reports.values()):
        assert not re.search("kim@|4155550132|UEFTU1BPUlQ", text)
    assert not list(project.folder.glob(".evalspec*"))


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="no shellcheck")
def test_the_scripts_pass_shellcheck():
    scripts = (REPOSITORY / ".github" / "action").glob("*.sh")
    done = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_an_invalid_suite_is_not_run(action, project):
    action.write(threshold=50)
    result = action("push")
    assert (result.code, result.verdict) == (1, "error")
    assert "out-of-range" in result.summary
    assert not (project.folder / "calls.log").exists()


def test_inputs_stay_text(action, project):
    assert not any("${{" in step.get("run", "") for step in STEPS)
    note = "$(touch made) `touch made` * 'a' \"b\""
    result = action("push", set=f"note={note}\n")
    assert yaml.safe_load((Path(result.reports) / "report.json").read_text())["params"] == {"note": note}
    assert not (project.folder / "made").exists()


@pytest.fixture
def bare_python(tmp_path_factory):
    """As uv makes it: without pip."""
    home = tmp_path_factory.mktemp("agent environment")
    venv.create(home, symlinks=True)
    return str(home / "bin" / "python")


def test_the_agent_runs_in_its_own_environment(action, project, bare_python):
    check = f"import sys\nassert sys.executable == {bare_python!r}\n"
    project.write("agent.py", check + "def answer(text): return text")
    result = action("push", python=bare_python)
    assert result.code == 0, result.log


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="needs a package index; set CI=true")
def test_it_installs_apart_from_an_environment_without_pip(tmp_path, bare_python):
    env = {"PYTHON": bare_python, "GITHUB_ACTION_PATH": REPOSITORY, "RUNNER_TEMP": tmp_path}
    done = shell(STEPS[0], os.environ | env | {"GITHUB_OUTPUT": tmp_path / "outputs"})
    assert done.returncode == 0, done.stderr
    scripts = Path((tmp_path / "outputs").read_text().strip().removeprefix("scripts="))
    for python, code in ((scripts / "python", 0), (bare_python, 1)):
        assert (
            subprocess.run([python, "-Ic", "import evalspec.gates"], capture_output=True).returncode == code
        )


@pytest.mark.skipif(not shutil.which("actionlint") and os.environ.get("CI") != "true", reason="no actionlint")
def test_the_documented_workflows_pass_actionlint(project):
    blocks = re.findall(r"```yaml\n(name: .*?)```", (REPOSITORY / "docs" / "ci.md").read_text(), re.DOTALL)
    assert len(blocks) == 2
    # As a local action, its metadata, inputs and outputs are checked too.
    shutil.copy(REPOSITORY / "action.yml", project.folder)
    for number, block in enumerate(blocks):
        project.write(
            f".github/workflows/{number}.yml", block.replace("uses: OWNER/evalspec@COMMIT", "uses: ./")
        )
    commit(project.folder)
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
