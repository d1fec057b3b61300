import os
import shutil

import pytest
from click.testing import CliRunner

from evalspec.cli.main import evalspec
from evalspec.compiler import compile_suite
from evalspec.runtime import run as run_plan
from support.orq_server import OrqServer
from support.orq_server_agent import EXAMPLE
from support.project import CACHES


@pytest.fixture(autouse=True)
def orq(isolated_environment):
    """Every client in these tests is pointed at this server."""
    with OrqServer() as server:
        os.environ.update(server.env)
        yield server


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True, ignore=CACHES)
    return project


@pytest.fixture
def write(project):
    """Writes `suite.yaml`. By default it runs one row at a time, with no retries."""

    def write_suite(rows=({"message": "Hi", "answer": "Hello"},), scorers=None, target=None, **more):
        scorers = scorers or {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
        more.setdefault("run", {"concurrency": 1, "retries": 0})
        return project.suite(list(rows), scorers, target, **more)

    return write_suite


@pytest.fixture
def run(project):
    return lambda suite="suite.yaml", **options: run_plan(compile_suite(suite), **options)


@pytest.fixture
def sync(project):
    """`evalspec sync` in this process, which then imports the SDK only once. Gives what it printed."""

    def sync_suite(*args, suite="suite.yaml"):
        result = CliRunner().invoke(evalspec, ["sync", suite, *args], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return sync_suite
