import os
from contextlib import ExitStack

import msgspec
import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run as run_plan
from support.openai_server import OpenAIServer, in_turn
from support.project import Result


@pytest.fixture
def serve():
    """Starts a model from a function or from its replies. The first one becomes `OPENAI_BASE_URL`."""
    with ExitStack() as servers:

        def start(*replies):
            model = replies[0] if callable(replies[0]) else in_turn(*replies)
            server = servers.enter_context(OpenAIServer(model))
            os.environ.setdefault("OPENAI_BASE_URL", server.base_url)
            return server

        yield start


@pytest.fixture
def run(project):
    """Runs a suite in this process, one row at a time, and gives its report as JSON values."""

    def run_suite(rows, scorers=None, target=None, **more):
        scorers = scorers or {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
        more.setdefault("run", {"concurrency": 1, "retries": 0})
        report = run_plan(compile_suite(project.suite(rows, scorers, target, **more)))
        report = msgspec.to_builtins(msgspec.structs.replace(report, rows=list(report.rows)))
        return Result(["passed", "failed", "error"].index(report["verdict"]), "", "", report)

    return run_suite
