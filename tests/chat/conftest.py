import os
from contextlib import ExitStack

import msgspec
import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run as run_plan
from support.openai_server import OpenAIServer, in_turn, model_target
from support.project import Result


@pytest.fixture
def serve():
    """Starts a model from a function or from its replies. The first one is the default server."""
    with ExitStack() as servers:

        def start(*replies):
            model = replies[0] if callable(replies[0]) else in_turn(*replies)
            server = servers.enter_context(OpenAIServer(model))
            os.environ.setdefault("OPENAI_BASE_URL", server.base_url)
            os.environ.setdefault("ANTHROPIC_BASE_URL", server.url)
            return server

        yield start


@pytest.fixture(params=["chat", "responses", "anthropic"])
def api(request):
    return request.param


@pytest.fixture
def target(api):
    """A model behind each API in turn, which is asked the row's `q`."""
    return model_target(api) | {"input": "{{ row.q }}"}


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
