"""The cases of wide.py. Each prepares a folder, untimed, and gives the command to time."""

import csv
import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from harness import Command, measure
from kinds import LOCAL_SCORERS, detailed_rows, remote_scorers, targets
from workload import EXPR_SCORERS, RECORDED, Json, chat_target, rows, write_rows, write_suite


class Project(NamedTuple):
    programs: Path
    folder: Path
    size: int
    url: str

    @property
    def env(self) -> dict[str, str]:
        return {"ORQ_BASE_URL": self.url, "ORQ_API_KEY": "key-for-the-mock"}

    def evalspec(self, *arguments: str) -> Command:
        return [self.programs / "evalspec", *arguments]

    def suite(self, records: Iterable[Json] | None = None, **blocks: Any) -> Command:
        """Writes the rows and the suite, and gives the command that runs them."""
        write_rows(self.folder, rows(self.size) if records is None else records)
        write_suite(self.folder, **blocks)
        return self.evalspec("run", "suite.yaml")

    def save(self, report: str, *options: str) -> str:
        command = self.evalspec("run", "suite.yaml", "--report", report, *options)
        measure(command, self.folder, env=self.env)
        return report

    def reports(self, count: int) -> list[str]:
        """Runs of one suite, in each of which another twentieth of the answers are bad."""
        saved = []
        for run in range(count):
            self.suite(
                (row | {"spoilt": number % 20} for number, row in enumerate(rows(self.size))),
                target=RECORDED | {"answer": f'"Sorry." if row.spoilt == {run} else row.answer'},
            )
            saved.append(self.save(f"run{run}.json"))
        return saved


class Case(NamedTuple):
    prepare: Callable[[Project], Command]
    size: int = 5000
    unit: str = "rows"
    exits: tuple[int, ...] = (0,)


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


def validate_suites(project: Project) -> Command:
    write_suites(project, 0.5)
    return project.evalspec("validate")


def commit(project: Project) -> None:
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message", "Base"]):
        measure(["git", *arguments], project.folder)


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
    run = project.suite(target=chat_target(project.url), run={"concurrency": 50})
    project.save("half.json", "--limit", str(project.size // 2))
    return [*run, "--resume"]


def init(project: Project) -> Command:
    write_rows(project.folder, rows(project.size))
    # In a new folder for each round, since it overwrites nothing.
    return [
        "sh",
        "-c",
        'cd "$(mktemp -d -p .)" && exec "$0" init --dataset ../rows.jsonl',
        *project.evalspec(),
    ]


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


def file_format(suffix: str, project: Project) -> Command:
    records, path = list(rows(project.size)), project.folder / f"rows.{suffix}"
    table = [list(records[0]), *(list(record.values()) for record in records)]
    if suffix == "xlsx":
        from openpyxl import Workbook  # type: ignore[import-untyped]

        sheet = (book := Workbook(write_only=True)).create_sheet()
        for line in table:
            sheet.append(line)
        book.save(path)
    elif suffix in ("csv", "tsv"):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if suffix == "csv" else "\t").writerows(table)
    else:
        path.write_text(json.dumps(records) if suffix == "json" else yaml.dump(records, Dumper=yaml.CDumper))
    return project.suite(records, dataset={"type": "file", "path": path.name})


def target(name: str, project: Project) -> Command:
    scorers = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
    return project.suite(detailed_rows(project.size), target=targets(project.url)[name], scorers=scorers)


def scorer(name: str, project: Project) -> Command:
    scorers = {"check": (LOCAL_SCORERS | remote_scorers(project.url))[name]}
    recorded = RECORDED | {
        "answer": "row.json" if name == "json" else "row.answer",
        "tool_calls": "row.calls",
    }
    records = detailed_rows(project.size)
    return project.suite(records, target=recorded, scorers=scorers, thresholds={"check": 0.1})


TARGET_SIZES = {"recorded": 5000, "messages": 5000, "python": 5000, "python-async": 5000, "command": 100}
CASES = {
    "run": Case(Project.suite),
    "run-where": Case(on_suite("run", "suite.yaml", "--where", 'row.decision == "approved"')),
    "run-shard": Case(on_suite("run", "suite.yaml", "--shard", "1/4")),
    "run-fail-fast": Case(on_suite("run", "suite.yaml", "--fail-fast")),
    "run-settle": Case(on_suite("run", "suite.yaml", "--settle")),
    "run-baseline": Case(on_reports(1, "run", "suite.yaml", "--baseline")),
    "run-reuse": Case(reuse, 1000),
    "run-resume": Case(resume, 1000),
    "run-repeats": Case(lambda p: repeats(p, p.size // 5), unit="calls"),
    "run-many-repeats": Case(lambda p: repeats(p, 50), unit="calls"),
    "run-groups": Case(groups, 100, "groups"),
    "run-scorers": Case(many_scorers, 50, "scorers"),
    "run-percentiles": Case(percentiles),
    "python-api": Case(python_api),
    "validate-suites": Case(validate_suites, 10, "suites"),
    "validate-rows": Case(on_suite("validate", "suite.yaml")),
    "init": Case(init),
    "plan": Case(on_suite("plan", "suite.yaml")),
    "diff-suites": Case(diff_suites, 10, "suites", exits=(1,)),
    "diff-rows": Case(diff_rows, exits=(1,)),
    "compare": Case(on_reports(2, "compare"), exits=(0, 1)),
    "calibrate": Case(on_reports(3, "calibrate", "suite.yaml"), 1000),
    "merge": Case(merge),
    **{
        f"report-{name}": Case(on_reports(1, "report", "--format", name))
        for name in ("text", "markdown", "junit", "html")
    },
    "report-side-by-side": Case(on_reports(2, "report", "--format", "html")),
    "report-upload": Case(on_reports(1, "report", "--upload"), 500),
    "sync": Case(sync, 1000),
    "orq-dataset": Case(lambda p: p.suite(dataset={"type": "orq", "id": str(p.size)}), 1000),
    **{f"file-{suffix}": Case(partial(file_format, suffix)) for suffix in ("json", "csv", "tsv", "xlsx")},
    "file-yaml": Case(partial(file_format, "yaml"), 1000),
    "inline": Case(lambda p: p.suite(dataset={"type": "inline", "rows": list(rows(p.size))}), 500),
    **{f"target-{name}": Case(partial(target, name), TARGET_SIZES.get(name, 500)) for name in targets("")},
    **{f"scorer-{name}": Case(partial(scorer, name)) for name in LOCAL_SCORERS},
    **{f"scorer-{name}": Case(partial(scorer, name), 500) for name in remote_scorers("")},
}
