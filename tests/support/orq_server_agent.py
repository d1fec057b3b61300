"""The agents and the judge that the stand-in for orq.ai runs, and the replies that carry their work."""

import json
import runpy
import sys
from dataclasses import dataclass, field
from functools import cache, partial

from support.project import REPOSITORY

EXAMPLE = REPOSITORY / "specs" / "refund"


@dataclass
class Agent:
    versions: dict
    """For each, a function from the user's last message to the fields of a response. The newest is last."""
    instructions: str = "Help."
    environments: dict = field(default_factory=dict)
    memory_stores: list = field(default_factory=list)

    @property
    def version(self):
        return list(self.versions)[-1]

    def find(self, name):
        return self.versions.get(self.version if name == "latest" else self.environments.get(name, name))

    def update(self, body):
        self.instructions = body.get("instructions", self.instructions)
        if body.get("versionIncrement") == "minor":
            major, minor, _ = self.version.split(".")
            self.versions[f"{major}.{int(minor) + 1}.0"] = self.find("latest")
        return self

    def manifest(self, key):
        fixed = {
            "project_id": "p1",
            "status": "live",
            "path": "Default",
            "role": "Support",
            "description": "",
        }
        own = {
            "instructions": self.instructions,
            "version": self.version,
            "memory_stores": self.memory_stores,
        }
        return {"_id": f"01AG{key}", "key": key, "model": {"id": "openai/gpt-4.1-mini"}, **fixed, **own}


def refund_agent():
    versions = {version: partial(_answer_refund, version) for version in ("1.0.0", "2.0.0")}
    return Agent(versions, (EXAMPLE / "instructions" / "2.0.0.md").read_text(), {"production": "1.0.0"})


@cache
def _example():
    """Loaded without leaving its `tools` module behind, since other tests have their own."""
    earlier = sys.modules.pop("tools", None)
    sys.path.insert(0, str(EXAMPLE))
    try:
        return runpy.run_path(str(EXAMPLE / "agent.py"))["answer"]
    finally:
        sys.path.remove(str(EXAMPLE))
        del sys.modules["tools"]
        sys.modules.update({"tools": earlier} if earlier else {})


def _answer_refund(version, text):
    output = _example()(text, version)
    items = [{"type": "reasoning", "id": "rs_1", "content": [{"type": "reasoning_text", "text": "Hmm."}]}]
    for number, call in enumerate(output["tool_calls"]):
        name, call_id = f"shop-{call['name']}", f"c{number}"
        # Results come as objects or as JSON text, before or after their call.
        result = {"output": json.dumps(call["result"])} if number % 2 else {"result": call["result"]}
        pair = [function_call(name, call_id, call["arguments"]), tool_run(name, call_id, **result)]
        items += pair[::-1] if number == 2 else pair
    return {"output": [*items, message(output["answer"])]}


def judge_refund(context):
    """Fails an answer that reports a refund where none is expected."""
    has_refunded = "I have refunded" in context["output"]["response"]
    return not has_refunded or "Refunds" in context["input"]["expected_output"]


def message(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def function_call(name, call_id, arguments):
    return {
        "type": "function_call",
        "id": "fc_1",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(arguments),
    }


def tool_run(name, call_id, **fields):
    item = {"type": f"orq:{name}", "id": "r_1", "call_id": call_id, "name": name, "arguments": "{}"}
    return item | {"status": "completed", **fields}


def response(model, trace_id, fields):
    nulls = """completed_at error incomplete_details input instructions max_output_tokens max_tool_calls
        previous_response_id prompt_cache_key prompt_cache_options prompt_cache_retention reasoning
        safety_identifier text tool_choice tools user"""
    zeros = "created_at frequency_penalty presence_penalty temperature top_logprobs top_p"
    usage = {"input_tokens": 90, "output_tokens": 12, "total_tokens": 102, "total_cost": 0.0002}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_creation_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    return {
        **dict.fromkeys(nulls.split()),
        **dict.fromkeys(zeros.split(), 0),
        "id": f"resp_{trace_id}",
        "object": "response",
        "model": model,
        "status": "completed",
        "background": False,
        "parallel_tool_calls": True,
        "store": True,
        "metadata": {},
        "service_tier": "auto",
        "truncation": "disabled",
        "usage": usage,
        "telemetry": {"trace_id": trace_id, "span_id": "s1"},
        **fields,
    }


def deployment_reply(trace_id, choice):
    """`choice` is the answer's text, or the fields of a choice."""
    if type(choice) is str:
        choice = {"message": {"type": "content", "role": "assistant", "content": choice}}
    return {
        "id": trace_id,
        "created": "2026-03-01T10:00:00Z",
        "object": "chat",
        "model": "gpt-4.1-mini",
        "provider": "openai",
        "is_final": "tool_calls" not in choice["message"],
        "telemetry": {"trace_id": trace_id, "span_id": "s1"},
        "usage": {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25},
        "choices": [{"index": 0, "finish_reason": "stop", **choice}],
    }
