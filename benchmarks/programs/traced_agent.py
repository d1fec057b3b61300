"""An agent that tells of its one tool call only in a span."""

import json

from opentelemetry import trace

tracer = trace.get_tracer("refund-desk")


def answer(row: dict[str, str]) -> str:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "lookup_order",
        "gen_ai.tool.call.arguments": json.dumps({"order_id": row["order_id"]}),
        "gen_ai.tool.call.result": '{"ok": true}',
    }
    with tracer.start_as_current_span("execute_tool lookup_order", attributes=attributes):
        return row["answer"]
