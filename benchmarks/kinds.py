"""A typical use of each target and scorer, with rows that suit them all."""

import json
from collections.abc import Callable
from functools import partial
from random import Random

from harness import Command
from shapes import SHAPES
from wide_project import Case, Project
from workload import EXPR_SCORERS, PYTHON_SCORERS, RECORDED, Json, chat_target, rows

MESSAGE = "{{ row.message }}"
LOOKUP = {"name": "lookup_order", "arguments": {"order_id": "{{ row.order_id }}"}}
PHOTO = {"role": "user", "content": "This is what came: {{ row.photo }}"}
ANSWERED = {"answered": {"type": "expr", "assert": "len(output.answer) > 0"}}
LOOKED_UP = {"looked_up": {"type": "tool_calls", "expected": [LOOKUP]}}
PYTHON = {"type": "python", "function": "user_code.py:answer"}
PURE_SCORERS = {key: {"type": "python", "function": "user_code.py:names_order_plainly"} for key in "abc"}

LOCAL_SCORERS: dict[str, Json] = {
    "expr": EXPR_SCORERS["names_order"],
    "expr-calls": {
        "type": "expr",
        "assert": 'all(c.arguments.order_id == row.order_id and c.result.ok for c in calls("issue_refund"))',
    },
    "python": PYTHON_SCORERS["names_order"],
    "javascript": {"type": "javascript", "function": "user_code.mjs:namesOrder"},
    "no_pii": {"type": "no_pii", "kinds": ["email", "phone", "card", "iban"]},
    "equals": {"type": "equals", "expected": "{{ row.reference }}"},
    "contains": {"type": "contains", "expected": "{{ row.order_id }}"},
    "contains-jinja": {"type": "contains", "expected": "{% if row.order_id %}{{ row.order_id }}{% endif %}"},
    "regex": {"type": "regex", "pattern": r"\bORD-\d{6}\b"},
    "number": {"type": "number", "expected": 30, "pattern": r"(\S+) days after"},
    "json": {"type": "json", "schema": {"type": "object", "required": ["decision"]}},
    "similar": {"type": "similar", "expected": "{{ row.reference }}"},
    "tool_calls": {"type": "tool_calls", "expected": [LOOKUP, "issue_refund"], "order": "any"},
    "retrieval": {
        "type": "retrieval",
        "retrieved": "{{ row.retrieved }}",
        "relevant": "{{ row.relevant }}",
        "metric": "ndcg",
        "k": 5,
    },
}


def remote_scorers(url: str) -> dict[str, Json]:
    return {
        "judge": {"type": "judge", "base_url": url, "model": "judge", "rubric": "The answer is polite."},
        "embeddings": LOCAL_SCORERS["similar"] | {"base_url": url, "model": "mock"},
        "orq_evaluator": {"type": "orq_evaluator", "id": "polite"},
    }


LOCAL_TARGETS: dict[str, Json] = {
    "python": PYTHON,
    "python-async": {"type": "python", "function": "user_code.py:answer_async"},
    "setup-teardown": PYTHON | {"setup": "user_code.py:open_order", "teardown": "user_code.py:close_order"},
    "javascript": {"type": "javascript", "function": "user_code.mjs:answer"},
}


def remote_targets(url: str) -> dict[str, Json]:
    chat = chat_target(url)
    return {
        "http": {
            "type": "http",
            "url": f"{url}/ask",
            "body": {"message": MESSAGE},
            "answer": "response.reply",
        },
        "openai": chat,
        "responses": chat | {"api": "responses"},
        "anthropic": chat | {"type": "anthropic"},
        "turns": {"type": "openai", "base_url": url, "model": "mock", "turns": ["Hello", MESSAGE, "Thanks"]},
        "orq_agent": {"type": "orq_agent", "agent": "desk", "input": MESSAGE},
        "orq_deployment": {"type": "orq_deployment", "deployment": "desk", "inputs": {"message": MESSAGE}},
    }


def columns_for(scorer: str, number: int, row: Json) -> Json:
    """Only those that this scorer reads, so that the others' columns do not hide its cost."""
    if scorer in ("equals", "similar", "embeddings"):
        return {"reference": row["answer"] if number % 4 else row["message"]}
    if scorer == "json":
        return {"answer": json.dumps({"decision": row["decision"], "order_id": row["order_id"]})}
    if scorer == "retrieval":
        return {"retrieved": [f"doc{n}" for n in range(10)], "relevant": [f"doc{number % 7}", "doc2"]}
    if scorer in ("expr-calls", "tool_calls"):
        tools = ["lookup_order", "issue_refund"] if number % 4 else ["lookup_order"]
        details = {"arguments": {"order_id": row["order_id"]}, "result": {"ok": True}}
        return {"calls": [{"name": name, **details} for name in tools]}
    return {}


def scorer(name: str, project: Project) -> Command:
    records = [row | columns_for(name, number, row) for number, row in enumerate(rows(project.size))]
    recorded = RECORDED | ({"tool_calls": "row.calls"} if "calls" in records[0] else {})
    scorers = {"check": (LOCAL_SCORERS | remote_scorers(project.url))[name]}
    return project.suite(records, target=recorded, scorers=scorers, thresholds={"check": 0.1})


def target(name: str, project: Project) -> Command:
    return project.suite(target=(LOCAL_TARGETS | remote_targets(project.url))[name], scorers=ANSWERED)


def command(project: Project) -> Command:
    cat = {"type": "command", "argv": ["cat"], "input": "{{ row.answer }}"}
    return project.suite(target=cat, scorers=ANSWERED)


def traced(project: Project) -> Command:
    agent = {"type": "python", "function": "traced_agent.py:answer", "trace": True}
    return project.suite(target=agent, scorers=LOOKED_UP)


def messages(shape: str, project: Project) -> Command:
    records = (row | {"transcript": SHAPES[shape](row)} for row in rows(project.size))
    return project.suite(
        records, target={"type": "recorded", "messages": "row.transcript"}, scorers=LOOKED_UP
    )


def priced(model: str, project: Project) -> Command:
    prices = {"own-model": {"input": 0.4, "output": 1.6}}
    chat = chat_target(project.url) | {"model": model}
    return project.suite(target=chat, scorers=ANSWERED, prices=prices, run={"budget": {"cost": 1000}})


def images(project: Project) -> Command:
    for number in range(project.size):
        png = b"\x89PNG\r\n\x1a\n" + Random(number).randbytes(100_000)
        (project.folder / f"r{number}.png").write_bytes(png)
    return project.suite(
        (row | {"photo": {"file": f"{row['id']}.png"}} for row in rows(project.size)),
        dataset={"type": "file", "path": "rows.jsonl", "files": ["photo"]},
        target=chat_target(project.url) | {"input": [PHOTO, {"role": "user", "content": MESSAGE}]},
        scorers=ANSWERED,
    )


def three_checks(number: int, row: Json) -> list[Json]:
    return [
        {"type": "contains", "expected": row["order_id"]},
        {"type": "regex", "pattern": row["decision"]},
        EXPR_SCORERS["no_email"],
    ]


def unlike_checks(number: int, row: Json) -> list[Json]:
    """No two rows have the same condition, cutoff or template."""
    return [
        {"type": "contains", "expected": "refund", "when": f"len(output.answer) != {number}"},
        {"type": "expr", "value": "len(output.answer)", "cutoff": {"max": 1000 + number}},
        {"type": "contains", "expected": f"{{{{ row.order_id }}}} or {number}", "negate": True},
    ]


def row_checks(checks: Callable[[int, Json], list[Json]], action: str, project: Project) -> Command:
    records = (row | {"checks": checks(number, row)} for number, row in enumerate(rows(project.size)))
    project.suite(records, scorers={"own_checks": {"type": "row_checks"}})
    return project.evalspec(action, "suite.yaml")


KIND_CASES = {
    **{f"messages-{shape}": Case(partial(messages, shape), 1000) for shape in SHAPES},
    **{f"target-{name}": Case(partial(target, name), 1000) for name in LOCAL_TARGETS},
    "target-and-scorers-python": Case(lambda p: p.suite(target=PYTHON, scorers=PYTHON_SCORERS), 1000),
    "target-and-pure-scorers": Case(lambda p: p.suite(target=PYTHON, scorers=PURE_SCORERS), 1000),
    "target-trace": Case(traced, 200),
    "target-command": Case(command, 50),
    **{f"target-{name}": Case(partial(target, name), 200) for name in remote_targets("")},
    "target-images": Case(images, 30),
    "prices-own": Case(partial(priced, "own-model"), 200),
    "prices-bundled": Case(partial(priced, "gpt-4.1-mini"), 200),
    **{f"scorer-{name}": Case(partial(scorer, name)) for name in LOCAL_SCORERS},
    **{f"scorer-{name}": Case(partial(scorer, name), 200) for name in remote_scorers("")},
    "row-checks": Case(partial(row_checks, three_checks, "run"), 1000),
    "row-checks-validate": Case(partial(row_checks, three_checks, "validate"), 1000),
    "row-checks-unlike": Case(partial(row_checks, unlike_checks, "run"), 100),
}
