import os

import pytest

from support.project import Project

SERVICE_PREFIXES = ("ORQ_", "OPENAI_", "ANTHROPIC_", "GITHUB_")


@pytest.fixture(autouse=True)
def isolated_environment():
    """No test sees the developer's keys, or leaves a `.env` file's values behind."""
    before = dict(os.environ)
    for name in before:
        if name.startswith(SERVICE_PREFIXES) or name in ("FORCE_COLOR", "NO_COLOR"):
            del os.environ[name]
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
