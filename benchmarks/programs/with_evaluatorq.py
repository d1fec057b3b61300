import asyncio
from pathlib import Path

from checks import CHECKS
from evaluatorq import DataPoint, DataPointResult, EvaluationResult, evaluatorq, job
from job import CONCURRENCY, make_task, read_rows
from pydantic import TypeAdapter

task = make_task()


@job("agent")
async def agent(data, row):
    return await task(data.inputs)


def evaluator(name, check):
    async def scorer(params):
        return EvaluationResult(value=check(params["data"].inputs, params["output"]))

    return {"name": name, "scorer": scorer}


results = asyncio.run(
    evaluatorq(
        "benchmark",
        data=[DataPoint(inputs=row) for row in read_rows()],
        jobs=[agent],
        evaluators=[evaluator(name, check) for name, check in CHECKS.items()],
        datapoint_parallelism=CONCURRENCY,
        llm_parallelism=CONCURRENCY,
        print_results=False,
    )
)
Path("report.json").write_bytes(TypeAdapter(list[DataPointResult]).dump_json(results))
