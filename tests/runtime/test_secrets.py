import json
from urllib.parse import quote

import pytest

from support.counting import rows
from support.server import Reply, Server

TOKEN = 's3cr3t/to"ken+Zq9'
ENV = {"BOT_TOKEN": TOKEN}
REPORTS = [part for suffix in ("md", "xml", "html") for part in ("--report", f"out.{suffix}")]
ANY_ANSWER = {"any": {"type": "expr", "assert": "output.answer != ''"}}
ECHOES = {"type": "expr", "assert": 'not ("s3c" in output.answer)'}


def suite(project, server, scorers):
    headers = {"Authorization": "Bearer {{ env.BOT_TOKEN }}"}
    project.suite(
        rows(2), scorers, {"type": "http", "url": server.url, "headers": headers, "answer": "response.text"}
    )


def everything_written(project):
    return "".join(path.read_text(errors="replace") for path in project.folder.rglob("*") if path.is_file())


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


LOOSE = {
    "ANTHROPIC_API_KEY": "sk-ant-Zq9wXv7Lm2Pd81Rt",
    "DATABASE_URL": "postgres://shop:Zq9%40hunter2@db.internal/shop",
}


def test_credentials_that_only_the_agent_reads_are_masked(project):
    source = """
        import os, urllib.parse
        os.environ["VAULT_TOKEN"] = "zq9-from-the-vault".capitalize()
        def answer(row):
            url = os.environ["DATABASE_URL"]
            password = urllib.parse.unquote(urllib.parse.urlsplit(url).password)
            found = [os.environ["ANTHROPIC_API_KEY"], url, password, row["token"]]
            found.append("amqp://guest:zq9@queue".replace("z", "Z"))
            print(*found)
            if row["id"] == "r0":
                raise ValueError([*found, os.environ["VAULT_TOKEN"]])
            return " ".join(found)
    """
    project.write("agent.py", source)
    args = {"row": {"id": "{{ row.id }}", "token": "{{ params.token }}"}}
    target = {"type": "python", "function": "agent.py:answer", "args": args}
    project.suite(rows(2), {"discreet": ECHOES}, target, params={"token": "none"})
    result = project.run(*REPORTS, "--set", "token=Zq9-given-by-hand", env=LOOSE)
    plan = project.evalspec("plan", "suite.yaml", "--json", "--set", "token=Zq9-given-by-hand")
    assert "Zq9" not in result.text + plan.text + everything_written(project)
    for mask in ("env.ANTHROPIC_API_KEY", "env.DATABASE_URL", "env.VAULT_TOKEN", "params.token", "password"):
        assert f"[{mask}]" in result.report["errors"][0]["message"]


def test_a_credential_that_the_suite_does_not_name_never_refuses_a_run_or_garbles_it(project):
    data = [{"id": "the-default", "answer": f"true in {project.folder}"}]
    project.suite(data, {"discreet": ECHOES})
    result = project.run(env={"CACHE_TOKEN": "the-default", "USE_AUTH": "true", "PWD": str(project.folder)})
    assert (result.code, result.report["rows"][0]["output"]["answer"]) == (0, data[0]["answer"])


def test_a_key_that_the_agent_loads_itself_is_masked_from_then_on(project):
    source = """
        import os, time
        def load(name, value):
            os.environ[name] = value
            print(value)
            time.sleep(0.1)
            return value
        load("FIRST_API_KEY", "sk-" + "first1" * 4)
        def answer(row): return load("SECOND_API_KEY", "sk-" + "second" * 4)
    """
    project.write("agent.py", source)
    project.suite([{"id": 1}], ANY_ANSWER, {"type": "python", "function": "agent.py:answer"})
    result = project.run()
    assert "[env.FIRST_API_KEY]\n[env.SECOND_API_KEY]\n" in result.stderr
    assert result.report["rows"][0]["output"]["answer"] == "[env.SECOND_API_KEY]"


def test_numbered_keys_and_connection_strings_are_masked(project):
    variables = {
        "OPENAI_API_KEY_2": "sk-0123456789abcdefgh",
        "API_KEYS": "first0123456789ab,second0123456789",
        "DSN": "host=db password=hunter2hunter2 user=shop",
        "TOKEN_ENCODING": "cl100k_base",
    }
    project.write(
        "agent.py", f"import os\ndef answer(row): return ' '.join(map(os.getenv, {list(variables)}))"
    )
    project.suite([{"id": 1}], ANY_ANSWER, {"type": "python", "function": "agent.py:answer"})
    assert project.run(env=variables).report["rows"][0]["output"]["answer"] == (
        "[env.OPENAI_API_KEY_2] [env.API_KEYS],[env.API_KEYS] "
        "host=db password=[env.DSN] user=shop cl100k_base"
    )


def test_a_password_that_is_not_escaped_in_its_url_is_masked(project):
    project.suite(rows(1), {"discreet": ECHOES}, {"type": "command", "argv": ["printenv", "DATABASE_URL"]})
    result = project.run(env={"DATABASE_URL": "postgres://shop:Zq9/x#hunter2@db/shop"})
    assert result.report["rows"][0]["output"]["answer"] == "postgres://shop:[env.DATABASE_URL]@db/shop"
