"""evalspec as users get it: built, installed outside the checkout, and as a pre-commit hook.

These tests install packages, so they need a package index and run only in CI.
"""

import os
import shutil
import subprocess
import sys

import pytest

from support.project import REPOSITORY

pytestmark = pytest.mark.skipif(os.environ.get("CI") != "true", reason="needs a package index; set CI=true")


def call(*command, cwd=None, **env):
    environment = os.environ | env
    return subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)


def must(*command, cwd=None):
    result = call(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def commit_all(folder):
    must("git", "init", "-q", cwd=folder)
    must("git", "add", "-A", cwd=folder)
    must(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=folder
    )


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("clone")
    for name in must("git", "ls-files", "-co", "--exclude-standard", cwd=REPOSITORY).splitlines():
        if (REPOSITORY / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    commit_all(folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_example(clone, tmp_path, source):
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        # With no option, the wheel is built from the sdist, which tests both.
        must(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    must(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, evalspec = tmp_path / "venv/bin/python", tmp_path / "venv/bin/evalspec"
    must(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)
    shutil.copytree(clone / "specs/refund", tmp_path / "refund")

    assert "passed" in must(evalspec, "run", "refund/suite.yaml", "--report", "run.html", cwd=tmp_path)
    assert call(evalspec, "run", "refund/suite.yaml", "--set", "version=1.0.0", cwd=tmp_path).returncode == 1
    must(evalspec, "init", "new", cwd=tmp_path)
    must(evalspec, "run", "new/suite.yaml", cwd=tmp_path)
    for name in ("compiler", "runtime", "schemas"):
        assert call(python, "-c", f"import {name}", cwd=tmp_path).returncode == 1


def test_a_tool_install_runs_an_agent_in_another_environment(clone, tmp_path):
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    installed = call("uv", "tool", "install", "--python", sys.executable, clone, **folders)
    assert installed.returncode == 0, installed.stderr
    project = shutil.copytree(clone / "specs/refund", tmp_path / "project")
    must("uv", "venv", "--python", sys.executable, cwd=project)
    (packages,) = project.glob(".venv/lib/*/site-packages")
    (packages / "only_for_the_agent.py").touch()
    with (project / "agent.py").open("a") as agent:
        agent.write("\nimport only_for_the_agent\n")

    def run(*options):
        return call(tmp_path / "bin/evalspec", "run", "suite.yaml", *options, cwd=project)

    assert "--python .venv/bin/python" in run().stderr
    assert run("--python", ".venv/bin/python").returncode == 0
    assert run("--python", ".venv/bin/python", "--set", "version=1.0.0").returncode == 1


def test_the_pre_commit_hook(clone, tmp_path):
    project = shutil.copytree(clone / "specs/refund", tmp_path / "project")
    commit_all(project)

    def try_hook(*arguments):
        command = (sys.executable, "-m", "pre_commit", "try-repo", clone, *arguments)
        return call(*command, cwd=project, PRE_COMMIT_HOME=str(tmp_path / "cache"))

    good = try_hook("--all-files")
    assert (good.returncode, "Passed" in good.stdout) == (0, True), good.stdout
    dataset = project / "refunds.jsonl"
    dataset.write_text(dataset.read_text().replace("expected_decision", "decision"))
    must("git", "add", "-A", cwd=project)
    broken = try_hook()
    assert (broken.returncode, "error[unknown-column]" in broken.stdout) == (1, True), broken.stdout
