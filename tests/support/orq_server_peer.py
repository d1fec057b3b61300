"""Runs the real evaluatorq against a server of its own, and prints the Experiment that it uploaded."""

import asyncio
import json
import os

from support.orq_server import OrqServer
from support.orq_server_agent import Agent, message


def populate(server):
    """A row that passes, one that fails, one whose judge is down and one whose agent is."""

    def echo(text):
        if text == "fail":
            return {"status": "failed", "output": []}
        return {"output": [message(text)], "telemetry": {"trace_id": "t1", "span_id": "s1"}}

    server.agents["echo"] = Agent({"1.0.0": echo})
    dataset_id = server.add_dataset("rows", [{"message": text} for text in ("now", "crash", "fail")])
    server.add_datapoint(dataset_id, {"inputs": {"message": "please"}, "expected_output": "Of course."})
    return dataset_id


async def evaluate(server):
    from evaluatorq import DatasetIdInput, EvaluationResult, evaluatorq
    from orq_ai_sdk import Orq

    orq = Orq(api_key=server.env["ORQ_API_KEY"], server_url=server.url)

    async def agent(data, row):
        reply = await orq.responses.create_async(model="agent/echo@1.0.0", input=data.inputs["message"])
        if reply.status != "completed":
            raise RuntimeError("the agent failed")
        answer, trace_id = reply.output[-1]["content"][0]["text"], reply.telemetry.trace_id
        return {"name": "agent", "output": {"answer": answer, "tool_calls": [], "trace_id": trace_id}}

    async def polite(params):
        if params["output"]["answer"] == "crash":
            raise RuntimeError("no verdict")
        is_polite = params["output"]["answer"] == "please"
        return EvaluationResult(value=is_polite, pass_=is_polite, explanation="As judged.")

    async def length(params):
        return EvaluationResult(value=len(params["output"]["answer"]))

    await evaluatorq(
        "test",
        data=DatasetIdInput(dataset_id=populate(server)),
        jobs=[agent],
        evaluators=[{"name": scorer.__name__, "scorer": scorer} for scorer in (polite, length)],
        description="nightly",
        path="Shop/evals",
        print_results=False,
    )


if __name__ == "__main__":
    with OrqServer() as server:
        os.environ.update(server.env, ORQ_DISABLE_TRACING="1", no_proxy="*")
        asyncio.run(evaluate(server))
        print(json.dumps(server.experiments))
