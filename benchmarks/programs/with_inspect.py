from checks import CHECKS
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, solver
from job import CONCURRENCY, URL, read_rows


@solver
def recorded():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("recorded", state.metadata["answer"])
        return state

    return solve


@scorer(metrics={name: [accuracy()] for name in CHECKS})
def checks():
    async def score(state, target):
        answer = state.output.completion
        return Score(value={name: check(state.metadata, answer) for name, check in CHECKS.items()})

    return score


samples = [Sample(id=row["id"], input=row["message"], metadata=row) for row in read_rows()]
eval(
    Task(dataset=samples, solver=generate() if URL else recorded(), scorer=checks()),
    model=get_model("openai-api/local/mock", base_url=URL, api_key="unused") if URL else None,
    max_connections=CONCURRENCY,
    log_dir="logs",
    # The live views cost time, and nobody is watching.
    display="none",
    log_realtime=False,
    score_display=False,
)
