from checks import CHECKS
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, solver
from job import API, CONCURRENCY, URL, read_rows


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


def model():
    if API == "anthropic":
        return get_model(
            "anthropic/mock",
            base_url=URL,
            api_key="unused",
            streaming=False,
            config=GenerateConfig(max_tokens=4096),
        )
    return get_model(
        "openai-api/local/mock", base_url=URL, api_key="unused", responses_api=API == "responses"
    )


samples = [Sample(id=row["id"], input=row["message"], metadata=row) for row in read_rows()]
eval(
    Task(dataset=samples, solver=generate() if URL else recorded(), scorer=checks()),
    model=model() if URL else None,
    max_connections=CONCURRENCY,
    log_dir="logs",
    # The live views cost time, and nobody is watching.
    display="none",
    log_realtime=False,
    score_display=False,
)
