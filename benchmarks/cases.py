"""The commands that wide.py times. Each case prepares a folder, untimed, and gives the command."""

import shutil
from collections.abc import Callable

import yaml
from harness import Command, measure
from mock_server import USAGE
from wide_project import Case, Project
from workload import (
    EXPR_SCORERS,
    SETTLING_LIMIT,
    Json,
    chat_target,
    rows,
    rows_passing,
    settling_blocks,
    write_rows,
    write_suite,
)


def on_suite(*arguments: str) -> Callable[[Project], Command]:
    def prepare(project: Project) -> Command:
        project.suite()
        return project.evalspec(*arguments)

    return prepare


def on_reports(count: int, *arguments: str) -> Callable[[Project], Command]:
    return lambda project: project.evalspec(*arguments, *project.reports(count))


def write_suites(project: Project, least: float) -> None:
    write_rows(project.folder, rows(30))
    for number in range(project.size):
        thresholds = dict.fromkeys(EXPR_SCORERS, least)
        write_suite(project.folder, f"suite{number}.yaml", name=f"suite{number}", thresholds=thresholds)


def on_suites(*arguments: str) -> Callable[[Project], Command]:
    def prepare(project: Project) -> Command:
        write_suites(project, 0.5)
        return project.evalspec(*arguments)

    return prepare


def commit(project: Project) -> None:
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message", "Base"]):
        # After a large commit, git would go on packing in the background.
        measure(["git", "-c", "gc.auto=0", *arguments], project.folder)


def diff_suites(project: Project) -> Command:
    write_suites(project, 0.5)
    commit(project)
    write_suites(project, 0.4)
    return project.evalspec("diff", "--base", "HEAD")


def diff_rows(project: Project) -> Command:
    project.suite()
    commit(project)
    edited = (row | {"decision": "declined"} for row in rows(project.size) if not row["id"].endswith("7"))
    project.suite(edited)
    return project.evalspec("diff", "suite.yaml", "--base", "HEAD")


def merge(project: Project) -> Command:
    project.suite()
    return project.evalspec("merge", *(project.save(f"{n}.json", "--shard", f"{n}/4") for n in range(1, 5)))


def reuse(project: Project) -> Command:
    run = project.suite(target=chat_target(project.url), run={"concurrency": 50})
    return [*run, "--reuse", project.save("old.json")]


def resume(project: Project) -> Command:
    """A budget stops the first run half-way."""
    target = chat_target(project.url)
    first = project.suite(
        target=target,
        run={"concurrency": 50, "budget": {"tokens": USAGE["total_tokens"] * project.size // 2}},
    )
    measure(first, project.folder, exits=(2,), env=project.env)
    return [*project.suite(target=target, run={"concurrency": 50}), "--resume"]


def reuse_among_files(project: Project) -> Command:
    """With a target that is the user's code, a reuse compares all the files of the project."""
    for number in range(project.size):
        folder = project.folder / f"package{number // 50}"
        folder.mkdir(exist_ok=True)
        (folder / f"module{number}.py").write_text(f"NUMBER = {number}\n" * 200)
    run = project.suite(rows(30), target={"type": "python", "function": "user_code.py:answer"})
    (project.folder / ".gitignore").write_text("*.txt\n__pycache__\n")
    commit(project)
    return [*run, "--reuse", project.save("old.json")]


def settle_calls(project: Project) -> Command:
    """The rows are just at the limit, so that few calls are saved."""
    blocks = settling_blocks(project.folder, project.url, seed=0)
    return [*project.suite(rows_passing(project.size, SETTLING_LIMIT), **blocks), "--settle"]


def variants(project: Project) -> Command:
    named = {f"v{number}": {"params": {"shortest": number}} for number in range(project.size)}
    return [*suite_with_param(project, variants=named), "--report-dir", "reports"]


def matrix(project: Project) -> Command:
    values = ",".join(map(str, range(project.size)))
    return [*suite_with_param(project), "--matrix", f"shortest={values}", "--report", "all.html"]


def suite_with_param(project: Project, **blocks: Json) -> Command:
    long_enough = {"type": "expr", "assert": "len(output.answer) > 50 + params.shortest"}
    scorers = EXPR_SCORERS | {"long_enough": long_enough}
    return project.suite(rows(100), params={"shortest": 0}, scorers=scorers, **blocks)


def agents_in_folder(project: Project) -> Command:
    write_rows(project.folder, rows(30))
    agent = {"type": "python", "function": "user_code.py:answer"}
    for number in range(project.size):
        write_suite(project.folder, f"suite{number}.yaml", name=f"suite{number}", target=agent)
    return project.evalspec("run", ".")


def long_history(project: Project) -> Command:
    nights = project._replace(size=200).reports(3)
    for number in range(project.size):
        shutil.copy(project.folder / nights[number % 3], project.folder / f"night{number}.json")
    return project.evalspec("report", "--format", "html", *(f"night{n}.json" for n in range(project.size)))


def init(project: Project) -> Command:
    write_rows(project.folder, rows(project.size))
    return project.evalspec("init", "--dataset", "rows.jsonl")


def import_promptfoo(project: Project) -> Command:
    def test(row: Json) -> Json:
        wanted = {"contains": row["order_id"], "icontains": row["decision"], "not-regex": r"@\w+"}
        checks = [{"type": kind, "value": value} for kind, value in wanted.items()]
        return {"vars": {"message": row["message"]}, "assert": checks}

    provider = {"id": "openai:chat:mock", "config": {"apiBaseUrl": project.url}}
    config = {
        "prompts": ["{{message}}"],
        "providers": [provider],
        "tests": list(map(test, rows(project.size))),
    }
    (project.folder / "config.yaml").write_text(yaml.dump(config, Dumper=yaml.CSafeDumper))
    return project.evalspec("import", "promptfoo", "config.yaml", "--output", "imported")


def sync(project: Project) -> Command:
    project.suite(dataset={"type": "orq", "id": str(project.size), "create_from": "rows.jsonl"})
    return project.evalspec("sync", "suite.yaml")


def repeats(project: Project, row_count: int) -> Command:
    thresholds = {"names_order": [{"metric": metric, "min": 0.01} for metric in ("mean", "pass@3", "pass^3")]}
    target = {"type": "python", "function": "user_code.py:answer_async"}
    run = {"repeats": project.size // row_count}
    return project.suite(rows(row_count), target=target, thresholds=thresholds, run=run)


def groups(project: Project) -> Command:
    records = (row | {"team": f"t{number // 10}"} for number, row in enumerate(rows(project.size * 10)))
    return project.suite(records, groups={"team": {"by": "row.team", "thresholds": {"no_email": 0.1}}})


def many_scorers(project: Project) -> Command:
    scorers = {f"s{n}": {"type": "expr", "assert": f"len(output.answer) != {n}"} for n in range(project.size)}
    return project.suite(rows(500), scorers=scorers)


def percentiles(project: Project) -> Command:
    length = {"type": "expr", "value": "len(output.answer) / len(row.message)"}
    bounds = [{"metric": metric, "max": 100} for metric in ("mean", "p50", "p95", "highest")]
    return project.suite(scorers={"length": length}, thresholds={"length": bounds})


def python_api(project: Project) -> Command:
    project.suite()
    imports = "from evalspec.compiler import compile_suite; from evalspec.runtime import run"
    count = f"assert sum(1 for _ in run(compile_suite('suite.yaml')).rows) == {project.size}"
    return [project.programs / "python", "-c", f"{imports}; {count}"]


COMMAND_CASES = {
    "run": Case(Project.suite),
    "run-where": Case(on_suite("run", "suite.yaml", "--where", 'row.decision == "approved"')),
    "run-shard": Case(on_suite("run", "suite.yaml", "--shard", "1/4")),
    "run-fail-fast": Case(on_suite("run", "suite.yaml", "--fail-fast")),
    "run-settle": Case(on_suite("run", "suite.yaml", "--settle"), says="settled on"),
    "run-settle-calls": Case(settle_calls, 200),
    "run-baseline": Case(on_reports(1, "run", "suite.yaml", "--baseline")),
    "run-reuse": Case(reuse, 500, says="reused  :"),
    "run-reuse-files": Case(reuse_among_files, 1000, "files", says="reused  :"),
    "run-resume": Case(resume, 500, says="reused  :"),
    "run-repeats": Case(lambda p: repeats(p, p.size // 5), 1000, "calls"),
    "run-many-repeats": Case(lambda p: repeats(p, 50), 1000, "calls"),
    "run-groups": Case(groups, 100, "groups"),
    "run-scorers": Case(many_scorers, 50, "scorers"),
    "run-percentiles": Case(percentiles),
    "run-variants": Case(variants, 5, "variants"),
    "run-matrix": Case(matrix, 5, "values"),
    "run-folder": Case(on_suites("run", ".", "--report-dir", "reports"), 10, "suites"),
    "run-folder-python": Case(agents_in_folder, 3, "suites"),
    "python-api": Case(python_api),
    "validate-suites": Case(on_suites("validate"), 10, "suites"),
    "validate-rows": Case(on_suite("validate", "suite.yaml"), 5000),
    "init": Case(init, 5000),
    "import-promptfoo": Case(import_promptfoo, 200, "tests"),
    "plan": Case(on_suite("plan", "suite.yaml"), 5000),
    "diff-suites": Case(diff_suites, 10, "suites", exits=(1,)),
    "diff-rows": Case(diff_rows, exits=(1,)),
    "compare": Case(on_reports(2, "compare"), exits=(0, 1)),
    "calibrate": Case(on_reports(3, "calibrate", "suite.yaml"), 1000),
    "merge": Case(merge),
    **{
        f"report-{name}": Case(on_reports(1, "report", "--format", name))
        for name in ("text", "markdown", "junit", "html", "csv")
    },
    "report-side-by-side": Case(on_reports(2, "report", "--format", "html"), 1000),
    "report-history": Case(on_reports(7, "report", "--format", "html"), 300),
    "report-long-history": Case(long_history, 10, "runs"),
    "report-upload": Case(on_reports(1, "report", "--upload"), 500),
    "sync": Case(sync, 1000),
}
