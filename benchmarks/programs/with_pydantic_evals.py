from dataclasses import dataclass
from pathlib import Path

from checks import CHECKS
from job import CONCURRENCY, make_task, read_rows
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator
from pydantic_evals.reporting import EvaluationReportAdapter


@dataclass
class Checks(Evaluator):
    # One async evaluator with three results is its cheapest form: one span a row, and no thread.
    async def evaluate(self, ctx):
        return {name: check(ctx.inputs, ctx.output) for name, check in CHECKS.items()}


cases = [Case(name=row["id"], inputs=row) for row in read_rows()]
dataset = Dataset(name="benchmark", cases=cases, evaluators=[Checks()])
# A limit also spares it from holding a task's state for every row at once.
report = dataset.evaluate_sync(make_task(), max_concurrency=CONCURRENCY or 10, progress=False)
Path("report.json").write_bytes(EvaluationReportAdapter.dump_json(report))
