"""How each tool is given a job, and how its scores are read back from the report that it saved."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness import Command
from programs.checks import EMAIL
from workload import PROGRAMS, PYTHON_SCORERS, Json, chat_target, settling_blocks, write_suite

Scores = dict[str, dict[str, bool]]
TARGET_OPTIONS = {"chat": {}, "responses": {"api": "responses"}, "anthropic": {"type": "anthropic"}}
PROMPTFOO_PROVIDERS = {
    "chat": "openai:chat",
    "responses": "openai:responses",
    "anthropic": "anthropic:messages",
}


class Work(NamedTuple):
    home: Path
    """Where the tool is installed."""
    folder: Path
    """The working directory. It holds `rows.jsonl`."""
    url: str | None
    validate: bool
    in_flight: int
    seed: int
    api: str = "chat"


class Side(NamedTuple):
    package: str
    prepare: Callable[[Work], Command]
    scores: Callable[[Work], Scores]
    exits: tuple[int, ...] = (0,)


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def evalspec(**blocks: Json) -> Callable[[Work], Command]:
    def prepare(work: Work) -> Command:
        calls: Json = {}
        if work.url:
            target = chat_target(work.url) | TARGET_OPTIONS[work.api]
            calls = {"target": target, "run": {"concurrency": work.in_flight}}
        suite = write_suite(work.folder, **blocks, **calls)
        return [work.home / "bin/evalspec", "validate" if work.validate else "run", suite.name]

    return prepare


def evalspec_settling(work: Work) -> Command:
    blocks = settling_blocks(work.folder, str(work.url), work.seed)
    suite = write_suite(work.folder, run={"concurrency": work.in_flight}, **blocks)
    return [work.home / "bin/evalspec", "run", suite.name, "--settle"]


def evalspec_scores(work: Work) -> Scores:
    (report,) = work.folder.glob(".evalspec/benchmark/*.json")
    return {
        row["id"]: {name: score["value"] for name, score in row["scores"].items()}
        for row in load(report)["rows"]
    }


def python_peer(program: str) -> Callable[[Work], Command]:
    def prepare(work: Work) -> Command:
        calls = [work.url, str(work.in_flight), work.api] if work.url else []
        return [work.home / "bin/python", PROGRAMS / program, "rows.jsonl", *calls]

    return prepare


def evaluatorq_scores(work: Work) -> Scores:
    return {
        result["data_point"]["inputs"]["id"]: {
            score["evaluator_name"]: score["score"]["value"]
            for score in result["job_results"][0]["evaluator_scores"]
        }
        for result in load(work.folder / "report.json")
    }


def pydantic_evals_scores(work: Work) -> Scores:
    return {
        case["name"]: {name: assertion["value"] for name, assertion in case["assertions"].items()}
        for case in load(work.folder / "report.json")["cases"]
    }


def inspect_scores(work: Work) -> Scores:
    (log,) = work.folder.glob("logs/*.eval")
    dump = subprocess.check_output([work.home / "bin/inspect", "log", "dump", log])
    return {sample["id"]: sample["scores"]["checks"]["value"] for sample in json.loads(dump)["samples"]}


def promptfoo(work: Work) -> Command:
    address = {"apiBaseUrl": work.url, "apiKey": "unused"}
    chat = {"id": f"{PROMPTFOO_PROVIDERS[work.api]}:mock", "config": address}
    assertions = [
        {"metric": "names_order", "type": "contains", "value": "{{order_id}}"},
        {"metric": "right_decision", "type": "icontains", "value": "{{decision}}"},
        {"metric": "no_email", "type": "not-regex", "value": EMAIL.pattern},
    ]
    config = {
        "prompts": ["{{message}}" if work.url else "{{answer}}"],
        "providers": [chat if work.url else "echo"],
        "defaultTest": {"assert": assertions},
        "tests": "file://tests.jsonl",
    }
    (work.folder / "promptfooconfig.json").write_text(json.dumps(config))
    with (work.folder / "rows.jsonl").open("rb") as rows:
        (work.folder / "tests.jsonl").write_bytes(b"".join(b'{"vars": %s}\n' % row.strip() for row in rows))
    program: Command = [work.home / "bin/node", work.home / "bin/promptfoo"]
    if work.validate:
        return [*program, "validate", "config", "--config", "promptfooconfig.json"]
    # The JSON file is its saved report, so it need not fill its database as well.
    options = ["--no-cache", "--no-write", "--no-table", "--no-progress-bar", "--output", "report.json"]
    return [*program, "eval", *options, *(["--max-concurrency", str(work.in_flight)] if work.url else [])]


def promptfoo_scores(work: Work) -> Scores:
    return {
        result["vars"]["id"]: {name: score == 1 for name, score in result["namedScores"].items()}
        for result in load(work.folder / "report.json")["results"]["results"]
    }


def version(installed: Path, package: str) -> str:
    home = installed / package
    if package == "promptfoo":
        node = subprocess.check_output([home / "bin/node", "--version"], text=True).strip()
        return f"{load(home / 'lib/node_modules/promptfoo/package.json')['version']} on Node {node}"
    (record,) = home.glob(f"lib/*/site-packages/{package.replace('-', '_')}-*.dist-info")
    return record.stem.partition("-")[2]


OURS = {
    label: Side("evalspec", evalspec(**blocks), evalspec_scores)
    for label, blocks in {
        "expr": {},
        "`python` scorers": {"scorers": PYTHON_SCORERS},
        "a `python` target": {"target": {"type": "python", "function": "user_code.py:answer"}},
        "an async `python` target": {"target": {"type": "python", "function": "user_code.py:answer_async"}},
        "an async target that waits": {
            "target": {"type": "python", "function": "user_code.py:answer_after_waiting"}
        },
    }.items()
}
SETTLING = Side("evalspec", evalspec_settling, evalspec_scores)
PEERS = {
    side.package: side
    for side in (
        Side("evaluatorq", python_peer("with_evaluatorq.py"), evaluatorq_scores),
        Side("pydantic-evals", python_peer("with_pydantic_evals.py"), pydantic_evals_scores),
        Side("promptfoo", promptfoo, promptfoo_scores, exits=(0, 100)),
        Side("inspect-ai", python_peer("with_inspect.py"), inspect_scores),
    )
}
