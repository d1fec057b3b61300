import sys

import pytest
import yaml

from support.git import commit
from support.project import REPOSITORY

pre_commit = pytest.importorskip("pre_commit.main")


def test_the_hook_runs_once_a_commit_whichever_hooks_are_installed(project, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("pre-commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home))
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    script = project.write("count.py", f"open({str(home / 'runs')!r}, 'a').write('x')")
    hook |= {"language": "system", "entry": f"{sys.executable} {script}"}
    project.write(".pre-commit-config.yaml", {"repos": [{"repo": "local", "hooks": [hook]}]})
    commit(project.folder)
    stages = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
    assert pre_commit.main(["install", *(f"--hook-type={each}" for each in stages)]) == 0
    commit(project.folder)
    assert (home / "runs").read_text() == "x"
