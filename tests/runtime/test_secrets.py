import json
from urllib.parse import quote

import pytest

from support.counting import rows
from support.server import Reply, Server

TOKEN = 's3cr3t/to"ken+Zq9'
ENV = {"BOT_TOKEN": TOKEN}
REPORTS = [part for suffix in ("md", "xml", "html") for part in ("--report", f"out.{suffix}")]
ECHOES = {"type": "expr", "assert": 'not ("s3c" in output.answer)'}


def suite(project, server, scorers):
    headers = {"Authorization": "Bearer {{ env.BOT_TOKEN }}"}
    project.suite(
        rows(2), scorers, {"type": "http", "url": server.url, "headers": headers, "answer": "response.text"}
    )


def everything_written(project):
    return "".join(path.read_text() for path in project.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("status", [200, 400, 401])
def test_an_echoed_token_is_written_nowhere(project, status):
    def echo(request):
        token = request.headers["Authorization"]
        return Reply({"text": f"got {token} {quote(token, safe='')} {json.dumps(token)}", token: 1}, status)

    with Server(echo) as server:
        suite(project, server, {"discreet": ECHOES})
        result = project.run(*REPORTS, env=ENV)
    assert result.code == (1 if status == 200 else 2)
    plan = project.evalspec("plan", "suite.yaml", "--json", env=ENV)
    written = result.text + plan.text + everything_written(project)
    assert "Zq9" not in written and "s3cr3t" not in written
    assert "[env.BOT_TOKEN]" in written


def test_a_reason_does_not_leak_the_start_of_a_long_token(project):
    token = "sk-" + "".join(f"{n:03}x" for n in range(60))
    with Server(lambda request: {"text": "Sure. " + request.headers["Authorization"]}) as server:
        scorers = {
            "a": {"type": "expr", "assert": 'output.answer == "no"'},
            "b": {"type": "equals", "expected": "no"},
        }
        suite(project, server, scorers)
        result = project.run(env={"BOT_TOKEN": token})
    assert result.code == 1
    assert token[:12] not in result.text + everything_written(project)


def test_a_redacted_output_is_kept_whole_or_called_again_but_never_scored_again(project):
    with Server(lambda request: {"text": request.headers["Authorization"]}) as server:
        suite(project, server, {"discreet": ECHOES})
        project.run(report="first.json", env=ENV)
        assert (project.run("--reuse", "first.json", env=ENV).code, len(server.requests)) == (1, 2)
        suite(project, server, {"discreet": ECHOES | {"assert": 'not ("3cr" in output.answer)'}})
        assert (project.run("--reuse", "first.json", env=ENV).code, len(server.requests)) == (1, 4)


def test_a_dotenv_file_fills_in_what_the_environment_lacks(project):
    with Server(lambda request: {"text": "hello"}) as server:
        suite(project, server, {"discreet": ECHOES})
        missing = project.run()
        assert (missing.code, missing.text.count("BOT_TOKEN") >= 1, server.requests) == (2, True, [])
        project.write(".env", "BOT_TOKEN=from-the-file\n")
        project.run("--limit", 1)
        project.run("--limit", 1, env={"BOT_TOKEN": "from-the-shell"})
    assert [r.headers["Authorization"] for r in server.requests] == [
        "Bearer from-the-file",
        "Bearer from-the-shell",
    ]
