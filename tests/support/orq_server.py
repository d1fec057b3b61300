"""A stateful stand-in for orq.ai on loopback. It pages, limits and misbehaves as orq is reported to."""

import json
import re
import threading
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from support import orq_server_agent as agents
from support.server import Reply, Server

KEY = "orq-test-key-0123456789"
NOW = "2026-03-01T10:00:00Z"
OWNERS = {"workspace_id": "w1", "created_by_id": "u1", "updated_by_id": "u1", "created": NOW, "updated": NOW}


class RefusalError(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


def require(condition, message, status=400):
    if not condition:
        raise RefusalError(status, message)


class OrqServer(Server):
    """`intercept(request, proceed)` may answer in the server's place; `proceed()` gives its own reply."""

    def __init__(self):
        super().__init__(lambda request: self.intercept(request, lambda: self._route(request)))
        self.intercept = lambda request, proceed: proceed()
        self.env = {"ORQ_API_KEY": KEY, "ORQ_BASE_URL": self.url}
        self.datasets, self.datapoints, self.judges, self.experiments = {}, {}, {}, []
        self.agents = {"refund-agent": agents.refund_agent()}
        self.deployments = {}
        self.judge = agents.judge_refund
        """From the `context` of a call to the verdict's value, or to a dict that is the whole reply."""
        self.untidy = False
        """Also send the replies that the API allows and the SDK rejects."""
        self._numbers, self._lock = count(1), threading.RLock()

    def sent(self, method, pattern=""):
        return [each for each in self.requests if each.method == method and re.search(pattern, each.path)]

    @property
    def writes(self):
        return [each for each in self.requests if each.method != "GET"]

    def add_dataset(self, name, inputs=()):
        dataset_id = self._new_id("DS")
        self.datasets[dataset_id] = {"_id": dataset_id, "display_name": name, "project_id": "p1", **OWNERS}
        self.datapoints[dataset_id] = []
        for each in inputs:
            self.add_datapoint(dataset_id, {"inputs": each})
        return dataset_id

    def add_datapoint(self, dataset_id, fields):
        kept = {name: fields[name] for name in ("inputs", "messages", "expected_output") if name in fields}
        datapoint = {"_id": self._new_id("DP"), "dataset_id": dataset_id, "evaluations": [], **OWNERS, **kept}
        if self.untidy:
            datapoint["created_by_id"] = None
        self.datapoints[dataset_id].insert(0, datapoint)
        return datapoint

    def add_judge(self, key, **fields):
        judge = {
            "_id": self._new_id("EV"),
            "key": key,
            "description": "",
            "type": "llm_eval",
            "mode": "single",
        }
        judge |= {"output_type": "boolean", "prompt": "Is {{output.response}} good?", **fields}
        self.judges[judge["_id"]] = judge
        return judge

    def _new_id(self, prefix):
        return f"01{prefix}{next(self._numbers):08d}"

    def _route(self, request):
        url = urlsplit(request.path)
        try:
            token = request.headers.get("Authorization", "")
            require(token == f"Bearer {KEY}", f"invalid token {token}", 401)
            for route, handler in ROUTES.items():
                if match := re.fullmatch(route.replace("*", "([^/]+)"), f"{request.method} {url.path}"):
                    given = dict(parse_qsl(url.query))
                    if request.method != "GET":
                        require("json" in request.headers.get("Content-Type", ""), "not JSON", 415)
                        given = json.loads(request.body, parse_float=_javascript_number)
                    with self._lock:
                        return handler(self, given, *map(unquote, match.groups()))
            raise RefusalError(404, "no such route")
        except RefusalError as refusal:
            if url.path.startswith("/v3/router"):
                error = {
                    "message": refusal.message,
                    "type": "invalid_request",
                    "code": "error",
                    "param": None,
                }
                return Reply({"error": error}, refusal.status)
            return Reply({"code": 5, "message": refusal.message, "details": []}, refusal.status)

    def _page(self, items, query, searched=None):
        limit = int(query.get("limit", 10))
        require(1 <= limit <= 200, "limit must be between 1 and 200")
        if searched and "search" in query:
            items = [each for each in items if query["search"].lower() in each[searched].lower()]
        if "starting_after" in query:
            items = items[[each["_id"] for each in items].index(query["starting_after"]) + 1 :]
        if self.untidy and not items:
            return {"object": "list"}
        return {"object": "list", "data": items[:limit], "has_more": len(items) > limit}

    def _dataset(self, dataset_id):
        require(dataset_id in self.datasets, "dataset not found", 404)
        metadata = {"total_versions": 1, "datapoints_count": len(self.datapoints[dataset_id])}
        return self.datasets[dataset_id] | {"metadata": metadata}

    def _list_datasets(self, query):
        return self._page([*map(self._dataset, self.datasets)], query, "display_name")

    def _create_dataset(self, body):
        require(0 < len(body["display_name"]) <= 128, "display_name is too long")
        dataset_id = self.add_dataset(body["display_name"])
        self.datasets[dataset_id]["path"] = body.get("path")
        return self._dataset(dataset_id)

    def _list_datapoints(self, query, dataset_id):
        self._dataset(dataset_id)
        return self._page(self.datapoints[dataset_id], query)

    def _create_datapoints(self, rows, dataset_id):
        self._dataset(dataset_id)
        require(1 <= len(rows) <= 5000, "send 1 to 5000 datapoints")
        for row in rows:
            require(all(type(each) not in (list, dict) for each in row["inputs"].values()), "nested inputs")
            require(type(row.get("expected_output", "")) is str, "expected_output must be a string")
        return [self.add_datapoint(dataset_id, row) for row in rows]

    def _create_judge(self, body):
        require({"type", "key", "prompt", "mode", "model"} <= body.keys(), "a required field is missing")
        require(re.fullmatch(r"[a-zA-Z0-9]([\w-]*[a-zA-Z0-9])?", body["key"]), "invalid key")
        if body.get("output_type") == "categorical":
            require(
                [each["value"] for each in body["categorical_labels"]] == body["categories"], "bad labels"
            )
        return self.add_judge(**body) | ({"output_type": None} if self.untidy else {})

    def _invoke_judge(self, body, name):
        judge_id, _, version = name.partition("@")
        require(
            judge_id in self.judges and version in ("", "1.0.0", "production"), "evaluator not found", 404
        )
        for call in body["context"]["output"].get("tools_called", ()):
            require(all(type(each) is str for each in call.values()), "tools_called takes strings")
        value = self.judge(body["context"])
        if isinstance(value, dict | Reply):
            return value
        kind = {bool: "boolean", str: "string"}.get(type(value), "number")
        # With no guardrail, `passed` and `status` say the same whatever the verdict.
        return {"type": kind, "value": value, "passed": True, "status": "passed", "explanation": "As judged."}

    def _agent(self, key):
        require(key in self.agents, f"agent {key} not found", 404)
        return self.agents[key]

    def _respond(self, body):
        key, _, version = body["model"].removeprefix("agent/").partition("@")
        agent = self._agent(key)
        behave = agent.find(version or "latest")
        require(behave, f"version @{version} not found for agent {key}")
        require(
            all(type(each) is str for each in body.get("metadata", {}).values()), "metadata takes strings"
        )
        require("memory" in body or not agent.memory_stores, "Memory entity ID is required")
        require("previous_response_id" not in body, "tool output not found")
        items = [{"role": "user", "content": body["input"]}] if type(body["input"]) is str else body["input"]
        calls, results = (
            [each["call_id"] for each in items if each.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(calls == results, "tool output not found")
        return agents.response(body["model"], self._new_id("TR"), behave(items[-1]["content"]))

    def _invoke_deployment(self, body):
        require(body["key"] in self.deployments, "deployment not found", 404)
        choice = self.deployments[body["key"]](body)
        if choice is None:
            return Reply(status=204)
        reply = agents.deployment_reply(self._new_id("TR"), choice)
        if not body.get("invoke_options", {}).get("include_usage"):
            del reply["usage"]
        return reply

    def _receive(self, body):
        require(
            {"_name", "_createdAt", "_endedAt", "_evaluationDuration"} <= body.keys(), "a field is missing"
        )
        for job in (job for result in body["results"] for job in result["jobResults"]):
            scores = job.get("evaluatorScores", ())
            texts = [
                job["error"],
                *(x for each in scores for x in (each["error"], each["score"]["explanation"])),
            ]
            require("output" in job and None not in texts, "expected a string, received null")
        self.experiments.append(body)
        sheet, run = self._new_id("SH"), self._new_id("RN")
        receipt = {"sheet_id": sheet, "manifest_id": run, "experiment_name": body["_name"]}
        url = f"{self.url}/shop/experiments/{sheet}?runId={run}"
        return receipt | {
            "rows_created": len(body["results"]),
            "workspace_key": "shop",
            "experiment_url": url,
        }


def _javascript_number(text):
    return int(number) if (number := float(text)).is_integer() else number


ROUTES = {
    "GET /v2/datasets": OrqServer._list_datasets,
    "POST /v2/datasets": OrqServer._create_dataset,
    "GET /v2/datasets/*/datapoints": OrqServer._list_datapoints,
    "POST /v2/datasets/*/datapoints": OrqServer._create_datapoints,
    "GET /v2/evaluators": lambda orq, query: orq._page(list(orq.judges.values()), query, "key"),
    "POST /v2/evaluators": OrqServer._create_judge,
    "POST /v3/evaluators/*/invoke": OrqServer._invoke_judge,
    "GET /v2/agents/*": lambda orq, query, key: orq._agent(key).manifest(key),
    "PATCH /v2/agents/*": lambda orq, body, key: orq._agent(key).update(body).manifest(key),
    "POST /v3/router/responses": OrqServer._respond,
    "POST /v2/deployments/invoke": OrqServer._invoke_deployment,
    "POST /v2/spreadsheets/evaluations/receive": OrqServer._receive,
}
