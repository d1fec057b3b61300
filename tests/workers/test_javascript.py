"""JavaScript and TypeScript targets and scorers, in the `node` on the PATH."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from support.cluster import Cluster
from support.git import commit

if shutil.which("node") is None:
    pytest.skip("Node is not installed", allow_module_level=True)

STRIPS_TYPES = subprocess.run(["node", "-e", "process.exit(+!process.features.typescript)"]).returncode == 0
needs_typescript = pytest.mark.skipif(not STRIPS_TYPES, reason="this Node does not strip types")

ROWS = [{"id": name, "message": name} for name in ("a", "b", "c")]
ECHOES = {"echoes": {"type": "equals", "expected": "{{ row.message }}"}}


def js(function, **more):
    return {"type": "javascript", "function": function, **more}


def errors(result):
    return {row["id"]: row["error"] for row in result.report["rows"] if row.get("error")}


@pytest.mark.parametrize(
    ("reference", "source"),
    [
        ("agent.mjs:reply", "export const reply = async (row) => row.message;"),
        ("agent.mjs", "export default (row) => ({ answer: row.message });"),
        (
            "agent.mjs:bot.reply",
            "export const bot = { k: 'message', reply(row) { return row[this.k]; } };",
        ),
        ("agent.cjs", "module.exports = (row) => row.message;"),
        ("agent.js:reply", "module.exports = { reply: (row) => row.message };"),
        ("agent.cjs:default", "exports.__esModule = true; exports.default = (row) => row.message;"),
        pytest.param(
            "agent.ts:reply",
            "export const reply = (row: { message: string }): string => row.message;",
            marks=needs_typescript,
        ),
    ],
)
def test_each_way_to_export_a_function(project, reference, source):
    project.write(reference.partition(":")[0], source)
    project.suite(ROWS, ECHOES, js(reference))
    result = project.run()
    assert (result.code, result.statuses("echoes")) == (0, ["passed"] * 3), result.text


def test_args_come_as_one_object_and_packages_from_node_modules(project):
    project.write("node_modules/shout/index.js", "module.exports = (text) => text.toUpperCase();")
    project.write(
        "agent.mjs",
        """
        import shout from "shout";
        export const reply = ({ text }) => ({
          answer: shout(text) + "😀".slice(0, 1),
          data: { seen: new Set([1n]), by: new Map([["k", 2]]) },
        });
        """,
    )
    project.suite(ROWS[:1], ECHOES, js("agent.mjs:reply", args={"text": "{{ row.message }}"}))
    output = project.run().report["rows"][0]["output"]
    assert (output["answer"], output["data"]) == ("A\ufffd", {"seen": [1], "by": {"k": 2}})


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("throw new TypeError('no')", "threw TypeError: no (at agent.mjs:3)"),
        ("throw 'no'", "threw 'no'"),
        ("return", "returned undefined"),
        ("return { answer: Promise.resolve('b') }", "needs an `await`"),
        ("process.exit(0)", "ended its worker process (exit code 0)"),
        ("await new Promise(() => setTimeout(() => { throw new Error('late'); }))", "exit code 1"),
        ("await new Promise(() => {})", "timed out after 0.5 s"),
        ("for (;;);", "timed out after 0.5 s"),
    ],
)
def test_a_fault_is_the_error_of_its_row_alone(project, fault, message):
    source = f"export async function reply(row) {{\nif (row.id === 'b')\n{fault};\nreturn row.message;\n}}"
    project.write("agent.mjs", source)
    project.suite(ROWS, ECHOES, js("agent.mjs:reply"), run={"timeout": 0.5})
    result = project.run()
    assert (result.code, list(errors(result))) == (2, ["b"]), result.text
    assert message in errors(result)["b"]
    assert result.statuses("echoes") == ["passed", "error", "passed"]


def test_waiting_behind_a_blocking_call_is_no_timeout(project):
    project.write(
        "agent.mjs",
        """
        export async function reply(row) {
          await new Promise((done) => setTimeout(done, 10));
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
          return row.message;
        }
        """,
    )
    rows = [{"id": str(n), "message": "m"} for n in range(6)]
    project.suite(rows, ECHOES, js("agent.mjs:reply"), run={"timeout": 1})
    assert project.run().code == 0


def test_prints_are_masked_and_exit_hooks_run(project):
    project.write(
        "agent.mjs",
        """
        process.on("beforeExit", () => console.log("flushed"));
        export function reply(row) {
          console.log("using", process.env.SHOP_API_KEY);
          return row.message;
        }
        """,
    )
    project.suite(ROWS, ECHOES, js("agent.mjs:reply"))
    result = project.run(env={"SHOP_API_KEY": "sk-0123456789abcdefghij"})
    assert "using [env.SHOP_API_KEY]" in result.stderr and "flushed" in result.stderr
    assert "0123456789" not in result.text


def test_a_busy_worker_ends_when_the_run_is_killed(project):
    project.write("agent.mjs", "export default () => { console.log(String(process.pid)); for (;;); };")
    project.suite(ROWS, ECHOES, js("agent.mjs"))
    with project.start("run", "suite.yaml") as run:
        worker = next(line for line in run.stderr if line.strip().isdigit()).strip()
        run.send_signal(signal.SIGKILL)
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", worker], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return
        time.sleep(0.05)
    pytest.fail("the worker outlived the run")


def shop(project):
    project.write("lib/state.js", "exports.refunded = new Set();")
    project.write(
        "agent.mjs",
        """
        import state from "./lib/state.js";
        export function reply(row) {
          if (row.id === "b") state.refunded.add(row.id);
          return row.message;
        }
        """,
    )
    project.write(
        "checks.cjs",
        """
        const { refunded } = require("./lib/state");
        exports.noRefund = (row) => ({ value: !refunded.has(row.id), reason: "by the ledger" });
        """,
    )


def test_a_scorer_sees_the_agents_state_and_never_a_reused_output(project):
    shop(project)
    project.suite(ROWS, ECHOES, js("agent.mjs:reply"))
    project.run(report="first.json")
    assert project.run("--reuse", "first.json").report["reused"]["outputs"] == 3
    project.suite(ROWS, {"kept": js("checks.cjs:noRefund")}, js("agent.mjs:reply"))
    result = project.run("--reuse", "first.json")
    assert result.code == 1, result.text
    assert result.statuses("kept") == ["passed", "failed", "passed"]
    assert result.report["target_calls"] == 3


def test_an_edit_to_an_imported_file_is_an_edit_to_the_agent_and_the_scorer(project):
    shop(project)
    project.suite(ROWS, {"kept": js("checks.cjs:noRefund")}, js("agent.mjs:reply"))
    project.run(report="first.json")
    commit(project.folder)
    assert "code edited" not in project.evalspec("diff", "--base", "HEAD").text
    project.write("lib/state.js", "exports.refunded = { add() {}, has: () => false };")
    again = project.run("--reuse", "first.json")
    assert again.report, again.text
    assert again.report["target_calls"] == 3
    text = project.evalspec("diff", "--base", "HEAD").text
    assert "code edited" in text and "lib/state.js" in text, text


def test_mapped_computed_and_workspace_imports_count_as_code(project):
    project.write("package.json", {"imports": {"#lib/*": {"node": "./lib/*.mjs"}}})
    own = ["lib/a.mjs", "locales/nl.mjs", "packages/own/src/main.js", "typed.ts"]
    for name in (*own, "node_modules/other/index.js", "unused.mjs"):
        project.write(name, "// empty")
    (project.folder / "node_modules/own").symlink_to("../packages/own")
    imports = 'import "#lib/a"; import "own"; import "other"; export * from "./typed.js";'
    project.write("agent.mjs", imports + "await import(`./locales/${'nl'}.mjs`);".replace("'nl'", "code"))
    project.suite(ROWS, ECHOES, js("agent.mjs"))
    plan = project.evalspec("plan", "suite.yaml", "--json").stdout
    assert [name for name in own if name not in plan] == []
    assert "other/index" not in plan and "unused" not in plan


def test_the_agent_may_not_import_a_scorers_file(project):
    project.write("checks.cjs", "exports.fine = () => true;")
    project.write("agent.cjs", "require('./checks.cjs'); module.exports = () => 'x';")
    project.suite(ROWS, {"fine": js("checks.cjs:fine")}, js("agent.cjs"))
    result = project.run()
    assert result.code == 2 and "the agent imports checks.cjs" in result.stderr


@pytest.mark.parametrize("agent", ["python", "javascript"])
def test_a_suite_mixes_both_languages(project, agent):
    project.write("agent.py", "def reply(row):\n    return row['message']\n")
    project.write("agent.mjs", "export const reply = (row) => row.message;")
    project.write("checks.py", "def not_a(row, output):\n    return output['answer'] != 'a'\n")
    project.write("checks.mjs", "export const size = (row, output) => output.answer.charCodeAt(0);")
    scorers = {
        "not_a": {"type": "python", "function": "checks.py:not_a"},
        "early": js("checks.mjs:size", returns="number", cutoff={"max": 98}),
    }
    suffix = "py" if agent == "python" else "mjs"
    project.suite(ROWS, scorers, {"type": agent, "function": f"agent.{suffix}:reply"})
    result = project.run()
    assert result.statuses("not_a") == ["failed", "passed", "passed"]
    assert result.statuses("early") == ["passed", "passed", "failed"]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("agnet.mjs:reply", "Did you mean `agent.mjs`?"),
        ("agent.mjs:replay", "Did you mean `reply`?"),
        ("agent.mjs", "`agent.mjs:reply`"),
        ("agent.py:reply", "`type: python`"),
    ],
)
def test_validate_finds_a_wrong_reference_without_node(project, reference, message):
    project.write("agent.mjs", "export const reply = (row) => row.message;")
    project.suite(ROWS, ECHOES, js(reference))
    result = project.evalspec("validate", "suite.yaml", env={"PATH": os.devnull})
    assert result.code == 1 and message in result.text


@pytest.mark.parametrize(
    ("file", "source", "message"),
    [
        ("agent.mjs", "import 'absent'; export const reply = 1;", "`npm install`"),
        ("agent.mjs", "function reply() {}\nexport const other = reply;", "It exports other."),
        ("agent.cjs", "\nexports.reply = (;", "SyntaxError"),
        ("agent.ts", "enum A { B }\nexport const reply = () => A.B;", "--import tsx"),
        ("agent.mjs", "await new Promise(() => {}); export const reply = 1;", "still being imported"),
    ],
)
def test_code_that_cannot_be_loaded_stops_the_run(project, file, source, message):
    project.write(file, source)
    project.suite(ROWS, ECHOES, js(f"{file}:reply"), run={"import_timeout": 2})
    result = project.run()
    assert result.code == 2 and message in result.stderr, result.text


def test_without_node_the_run_stops_with_one_line(project):
    project.write("agent.mjs", "export default () => 'x';")
    project.suite(ROWS, ECHOES, js("agent.mjs"))
    result = project.run(env={"PATH": os.devnull})
    assert result.code == 2
    assert len(result.text.splitlines()) == 1 and "no `node` on the PATH" in result.text


def test_setup_and_teardown_share_the_agents_worker(project):
    project.write("shop.cjs", "exports.open = () => (exports.n = 1); exports.close = () => exports.n;")
    project.write("agent.cjs", "module.exports = ({ by }) => String((require('./shop.cjs').n += by));")
    agent = js("agent.cjs", args={"by": "{{ state }}"}, setup="shop.cjs:open", teardown="shop.cjs:close")
    project.suite(ROWS[:1], {"two": {"type": "expr", "assert": "output.state == 2"}}, agent)
    result = project.run()
    assert result.code == 0, result.text
    commit(project.folder)
    project.write("shop.cjs", "exports.open = () => 1; exports.close = () => 2;")
    assert "`teardown` was edited" in project.evalspec("diff", "--base", "HEAD").text


def test_a_dask_worker_finds_the_packages_above_the_suite(project, tmp_path_factory):
    project.write("package.json", {"type": "module"})
    project.write("node_modules/same/index.cjs", "module.exports = (text) => text;")
    project.write(
        "evals/agent.js", "import same from 'same/index.cjs'; export default (row) => same(row.message);"
    )
    project.suite(ROWS, ECHOES, js("agent.js"))
    for name in ("suite.yaml", "rows.jsonl"):
        (project.folder / name).rename(project.folder / "evals" / name)
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.grow_to(1)
        result = project.run("--dask", cluster.address, suite="evals/suite.yaml")
    assert result.code == 0, result.text
