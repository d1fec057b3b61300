import json

import pytest

from support.openai_server import says
from support.server import Reply, Server

ROWS = 40
# How many rows each model gets wrong, and what a call costs.
MODELS = {"large": (0, 0.01), "medium": (2, 0.002), "small": (20, 0.001), "free": (1, None)}


class Models:
    """A suite with a variant for each of some models, and the server that plays them."""

    def __init__(self, project):
        self.project = project
        self.down = set()
        self.server = Server(self._answer)

    def _answer(self, request):
        model, number = request.json["model"], int(request.json["messages"][-1]["content"])
        if model in self.down and number >= ROWS / 2:
            return Reply({"error": {"message": "not now"}}, 400)
        wrong, cost = MODELS[model]
        reply = says("no" if number < wrong else "yes")
        return reply | {"usage": reply["usage"] | ({"cost": cost} if cost else {})}

    def write(self, *names, **more):
        variants = {"variants": {name: {"params": {"model": name}} for name in names}} if names else {}
        self.project.suite(
            [{"id": f"r{number}", "text": str(number)} for number in range(ROWS)],
            {"right": {"type": "equals", "expected": "yes"}},
            {
                "type": "openai",
                "base_url": f"{self.server.url}/v1",
                "model": "{{ params.model }}",
                "input": "{{ row.text }}",
            },
            **{"params": {"model": "large", "note": "a"}, "thresholds": {"right": 0.9}} | variants | more,
        )

    def run(self, *args):
        """The result, with the number of calls that each model got."""
        self.server.requests.clear()
        result = self.project.evalspec("run", "suite.yaml", *args)
        models = [request.json["model"] for request in self.server.requests]
        result.calls = {model: models.count(model) for model in models}
        return result


@pytest.fixture
def models(project):
    models = Models(project)
    with models.server:
        yield models


@pytest.fixture
def reports(project):
    return lambda folder="out": {
        path.stem: json.loads(path.read_bytes()) for path in (project.folder / folder).glob("*.json")
    }
