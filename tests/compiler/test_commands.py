import json
import subprocess
import sys

import pytest

from evalspec.cli.annotations import annotation
from evalspec.compiler import check_paths, find_suites

BROKEN = "scorers: {ok: {assert: row.prise > 1}}"


def checked(*paths):
    return {path.name: each.plan is not None for path, each in check_paths(paths).items()}


def test_discovery_passes_over_what_is_not_ours(project, edit):
    edit()
    for name in (".hidden/a.yaml", "node_modules/x/a.yaml", "env/lib/a.yaml", "notes.txt"):
        project.write(name, "evalspec: 1")
    project.write("env/pyvenv.cfg", "")
    project.write("compose.yaml", "services:\n  evalspec:\n    image: x\n")
    project.write("chart.yaml", "{{ not: [yaml")
    project.write("deep/broken.yml", "# A comment.\nevalspec: 1\n[")
    assert [str(path) for path in find_suites(".")] == ["base.yaml", "deep/broken.yml", "suite.yaml"]


def test_an_incomplete_base_is_checked_through_what_extends_it(project, edit):
    edit()
    project.write("base.yaml", "evalspec: 1\nscorers: {ok: {type: no_pii}}\nthresholds: {ok: 1}")
    assert checked(project.folder) == {"suite.yaml": False}
    edit("dataset: {type: file, path: rows.jsonl}\ntarget: {type: recorded, answer: row.answer}")
    assert checked(project.folder) == checked(project.folder / "base.yaml") == {"suite.yaml": True}
    (project.folder / "suite.yaml").unlink()
    assert checked(project.folder) == {"base.yaml": False}


def test_a_file_stands_for_the_suites_that_use_it(project, edit):
    prompt = project.write("prompts/judge.md", "{{ row.nope }}")
    helper = project.write("helper.py", "")
    project.write("agent.py", "import helper\ndef answer(row): ...")
    edit("""
        target: {type: python, function: agent.py:answer}
        scorers: {j: {type: judge, model: m, prompt: {file: prompts/judge.md}}}
        """)
    assert checked(prompt) == checked(prompt.parent) == checked(helper) == {"suite.yaml": False}
    assert checked(project.folder / "rows.jsonl") == {"base.yaml": True, "suite.yaml": False}


def test_validate_exits_0_1_or_2(project, edit):
    edit()
    valid = project.evalspec("validate")
    assert (valid.code, valid.stdout) == (0, "ok  base.yaml\nok  suite.yaml\n2 suites are valid\n")
    edit(BROKEN)
    invalid = project.evalspec("validate")
    assert invalid.code == 1
    assert invalid.stdout.startswith("suite.yaml:3:28: error[unknown-column]: unknown column `prise`\n")
    assert invalid.stdout.endswith("\n1 problem in 1 of 2 suites\n")
    nothing = project.evalspec("validate", project.write("empty/notes.txt", "").parent)
    assert (nothing.code, "found no suite" in nothing.stderr) == (2, True)


def test_validate_formats(project, edit):
    edit(BROKEN + '\n"@a|<b>\\n::stop\\e[0m": 1')

    def output(name):
        return project.evalspec("validate", "suite.yaml", "--format", name).stdout

    first = json.loads(output("json"))["diagnostics"][0]
    assert (first["line"], first["column"], first["fix"]) == (3, 28, "Did you mean `price`?")
    annotations = output("github").splitlines()
    assert annotations[0].startswith("::error file=suite.yaml,line=3,col=28,title=evalspec unknown-column::")
    assert len(annotations) == 3
    assert not any(markup in output("markdown") for markup in ("<b>", "a|", "@a", "\x1b"))
    assert not any(markup in output("text") for markup in ("\n::stop", "\x1b"))


def test_an_annotation_is_placed_from_the_top_of_the_checkout(project, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.folder.parent))
    line = annotation("warning", "50%\nmore", file="a,b.yaml", line=2)
    assert line == f"::warning file={project.folder.name}/a%2Cb.yaml,line=2::50%25%0Amore"


@pytest.mark.parametrize(
    "mistake",
    [
        "treshold: {ok: 1}",
        "dataset: {scorers: {a: {type: no_pii}}}",
        "thresholds: {ok: {min: 0.9, min: 0.1}}",
        "scorers: {j: {type: judge, model: m, prompt: {file: judge.md}}}",
    ],
)
def test_run_calls_no_target_of_a_rejected_suite(project, edit, mistake):
    project.write("judge.md", "{{ row.nope }}")
    project.write("agent.py", "open('imported', 'w')\ndef answer(row): ...")
    edit(f"target: {{type: python, function: agent.py:answer}}\n{mistake}")
    result = project.run()
    assert (result.code, "error[" in result.stderr) == (2, True)
    assert not (project.folder / "imported").exists()


def test_plan_counts_calls_and_shows_no_secret(project, edit):
    edit("""
        params: {token: from-a-param}
        run: {repeats: 3}
        target:
          type: http
          url: https://me:in-the-url@one.test/chat?api_key=in-the-query
          headers: {A: "Bearer {{ env.KEY }}", B: spelt-out, C: "Bearer {{ params.token }}"}
          answer: response.text
        scorers:
          j: {type: judge, rubric: Good., jury: [a, {model: b, api_key: in-the-jury}]}
        """)
    shown = {
        name: project.evalspec("plan", "suite.yaml", "--format", name, env={"KEY": "from-the-env"}).stdout
        for name in ("text", "json", "markdown", "github")
    }
    for text in shown.values():
        assert not any(secret in text for secret in ("from-", "in-the-", "spelt-out"))
    assert "calls   : 6 to the target, 12 to judges\n" in shown["text"]
    plan = json.loads(shown["json"])
    assert (plan["calls"]["target"], plan["calls"]["judge"]) == (6, 12)
    assert plan["target"]["options"]["headers"]["A"] == "Bearer {{ env.KEY }}"


@pytest.mark.parametrize("command", ["validate", "plan"])
def test_no_http_library_or_user_code_is_imported(project, edit, command):
    project.write("checks.py", "def polite(row, output): ...")
    edit("""
        target: {type: openai, model: m, input: "{{ row.q | upper }}"}
        scorers: {polite: {type: python, function: checks:polite}}
        """)
    script = "import sys; from evalspec.cli.main import evalspec as cli; "
    script += f"assert cli.main(['{command}', 'suite.yaml'], standalone_mode=False) == 0; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    modules = set(output.splitlines()[-1].split())
    assert "evalspec.compiler" in modules
    assert not modules & {"checks", "httpx", "aiohttp", "orq_ai_sdk", "http.client", "asyncio"}
