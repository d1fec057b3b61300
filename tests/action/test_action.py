"""Runs the steps of action.yml as a runner would, with a dict for the cache."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from support.git import commit
from support.project import REPOSITORY

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
EXPRESSION = re.compile(r"\$\{\{ ([\w.-]+) \}\}")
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

    def write(self, *, wrong=0, threshold=0.5, texts=range(10)):
        self.project.write("agent.py", AGENT.replace("WRONG", str(wrong)))
        self.project.suite(
            [{"id": f"r{text}", "text": str(text)} for text in texts],
            {"echo": {"type": "expr", "assert": "output.answer == row.text"}},
            {"type": "python", "function": "agent.py:answer", "args": {"text": "{{ row.text }}"}},
            thresholds={"echo": {"min": threshold, "max_drop": 0.1}},
            params={"note": ""},
        )

    def __call__(self, event, base="", **inputs):
        self.runs += 1
        context = {"github.run_id": self.runs, "github.run_attempt": 1}
        context |= {
            "github.event.repository.default_branch": "main",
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
        if "/save@" in action:
            self.cache[given["key"]] = Path(given["path"]).read_bytes()
        elif found := [each for key, each in self.cache.items() if key.startswith(given["restore-keys"])]:
            Path(given["path"]).write_bytes(found[-1])


def shell(step, env):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.fixture
def action(project, tmp_path_factory):
    runner = Runner(project, tmp_path_factory.mktemp("runner temp"))
    runner.write()
    runner.base = commit(project.folder)
    return runner


def test_the_main_branch_sets_the_baseline_for_pull_requests(action):
    first = action("push")
    assert (first.code, first.diff, first.verdict, len(action.cache)) == (0, "skipped", "passed", 1), (
        first.log
    )
    assert "no baseline yet" in first.summary
    assert {each.suffix for each in Path(first.reports).iterdir()} == {".json", ".html", ".xml", ".md"}
    action.write(wrong=3)
    worse = action("pull_request", action.base)
    assert (worse.code, worse.diff, worse.verdict, len(action.cache)) == (1, "passed", "failed", 1)


def test_a_failed_diff_fails_the_step_and_the_run_is_still_shown(action):
    action.write(threshold=0.4)
    result = action("pull_request", action.base)
    assert (result.code, result.diff, result.verdict) == (1, "failed", "passed")
    assert "::error file=suite.yaml" in result.log
    assert "min 0.50 → 0.40" in result.summary
    assert (Path(result.reports) / "report.md").read_text() in result.summary
    assert action("pull_request", action.base, **{"fail-on": "never"}).code == 0


def test_a_diff_that_cannot_be_made_fails_the_step(action):
    result = action("pull_request", "0" * 40)
    assert (result.code, result.diff, result.verdict) == (1, "error", "passed")


def test_only_a_complete_run_of_the_branch_itself_becomes_a_baseline(action):
    assert action("pull_request_target").verdict == "passed"
    action.write(texts=[1, "crash"])
    result = action("push")
    assert (result.code, result.verdict, action.cache) == (1, "error", {})


def test_a_baseline_that_does_not_fit_is_replaced_and_costs_no_call(action, project):
    action("push")
    action.write(texts=range(20, 30))
    result = action("push")
    assert (result.code, len(action.cache)) == (0, 2), result.log
    assert "does not fit" in result.summary
    assert (project.folder / "calls.log").read_text() == "x" * 20
    action.cache = dict.fromkeys(action.cache, b"{")
    assert action("push").code == 0


def test_an_error_of_the_run_is_not_blamed_on_the_baseline(action, project):
    action("push")
    action.write(texts=[*range(9), "crash"])
    result = action("push")
    assert (result.code, result.verdict, len(action.cache)) == (1, "error", 1)
    assert "RuntimeError" in result.summary
    assert "does not fit" not in result.summary
    assert (project.folder / "calls.log").read_text() == "x" * 20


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


def test_it_installs_from_its_own_path(project):
    python = project.write("python", '#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    done = shell(STEPS[0], os.environ | {"PYTHON": str(python), "GITHUB_ACTION_PATH": str(REPOSITORY)})
    assert done.stdout == f"-m pip install --quiet {REPOSITORY}\n"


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
