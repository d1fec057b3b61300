"""A typical use of each target and scorer, with rows that suit them all."""

import json
from collections.abc import Iterator

from workload import EXPR_SCORERS, PYTHON_SCORERS, RECORDED, Json, chat_target, rows

MESSAGE = "{{ row.message }}"
LOOKUP = {"name": "lookup_order", "arguments": {"order_id": "{{ row.order_id }}"}}

LOCAL_SCORERS: dict[str, Json] = {
    "expr": EXPR_SCORERS["names_order"],
    "expr-calls": {
        "type": "expr",
        "assert": 'all(c.arguments.order_id == row.order_id and c.result.ok for c in calls("issue_refund"))',
    },
    "python": PYTHON_SCORERS["names_order"],
    "no_pii": {"type": "no_pii", "kinds": ["email", "phone", "card", "iban"]},
    "equals": {"type": "equals", "expected": "{{ row.reference }}"},
    "contains": {"type": "contains", "expected": "{{ row.order_id }}"},
    "contains-jinja": {"type": "contains", "expected": "{% if row.order_id %}{{ row.order_id }}{% endif %}"},
    "regex": {"type": "regex", "pattern": r"\bORD-\d{6}\b"},
    "number": {"type": "number", "expected": 30, "pattern": r"(\S+) days after"},
    "json": {"type": "json", "schema": {"type": "object", "required": ["decision"]}},
    "similar": {"type": "similar", "expected": "{{ row.reference }}"},
    "tool_calls": {"type": "tool_calls", "expected": [LOOKUP, "issue_refund"], "order": "any"},
}


def remote_scorers(url: str) -> dict[str, Json]:
    return {
        "judge": {"type": "judge", "base_url": url, "model": "judge", "rubric": "The answer is polite."},
        "embeddings": LOCAL_SCORERS["similar"] | {"base_url": url, "model": "mock"},
        "orq_evaluator": {"type": "orq_evaluator", "id": "polite"},
    }


def targets(url: str) -> dict[str, Json]:
    return {
        "recorded": RECORDED,
        "messages": {"type": "recorded", "messages": "row.transcript"},
        "python": {"type": "python", "function": "user_code.py:answer"},
        "python-async": {"type": "python", "function": "user_code.py:answer_async"},
        "command": {"type": "command", "argv": ["cat"], "input": "{{ row.answer }}"},
        "http": {
            "type": "http",
            "url": f"{url}/ask",
            "body": {"message": MESSAGE},
            "answer": "response.reply",
        },
        "openai": chat_target(url),
        "turns": {"type": "openai", "base_url": url, "model": "mock", "turns": ["Hello", MESSAGE, "Thanks"]},
        "orq_agent": {"type": "orq_agent", "agent": "desk", "input": MESSAGE},
        "orq_deployment": {"type": "orq_deployment", "deployment": "desk", "inputs": {"message": MESSAGE}},
    }


def detailed_rows(count: int) -> Iterator[Json]:
    for number, row in enumerate(rows(count)):
        arguments = {"order_id": row["order_id"]}
        tools = ["lookup_order", "issue_refund"] if number % 4 else ["lookup_order"]
        yield row | {
            "reference": row["answer"] if number % 4 else row["message"],
            "json": json.dumps({"decision": row["decision"], **arguments}),
            "calls": [{"name": name, "arguments": arguments, "result": {"ok": True}} for name in tools],
            "transcript": [
                {"role": "user", "content": row["message"]},
                {"role": "assistant", "content": row["answer"]},
            ],
        }
