"""An agent that orq.ai runs, tools and all."""

import re
from typing import Any
from uuid import uuid4

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target, Unpinned, build_output
from evalspec.language.templates import as_text
from evalspec.providers.chat import read_usage
from evalspec.providers.orq import Connection, is_pinned, read_object, segment
from evalspec.results import Output
from evalspec.services.excerpts import head
from evalspec.targets._inputs import input_messages
from evalspec.targets._orq_items import read_items, to_input


def build(options: Options, context: Context) -> Target:
    return _Agent(options, context)


class _Agent(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._orq = Connection(context.environment, context.http)
        self._key, self._version = str(options["agent"]), str(options["version"])
        self._prefix: str = options.get("tool_prefix", "")
        self._repeatable: bool = options["idempotent"]
        self._messages = input_messages(options)
        self._extras = {
            name: options.template(name) for name in ("variables", "metadata", "memory") if name in options
        }
        self._has_memory = False

    async def prepare(self) -> Any:
        try:
            agent = await self._orq.get(f"/v2/agents/{segment(self._key)}")
        except RowError:
            # An agent that cannot be read may still be called. If it is missing, the first call says so.
            agent = {}
        self._has_memory = not agent or bool(agent.get("memory_stores"))
        place = self._orq.account.base_url, agent.get("_id")
        if is_pinned(self._version):
            return place
        if self._version == "latest" and "instructions" in agent:
            return {field: value for field, value in agent.items() if field != "metrics"}
        return Unpinned(place)

    def request(self, scope: Scope) -> Any:
        request = {name: render(scope) for name, render in self._extras.items()}
        request["messages"] = self._messages(scope)
        if "turn" in scope:
            request["conversation"] = scope["turn"]["conversation_id"]
        for name in request.get("variables", ()):
            if re.search(rf"\{{\{{\s*{re.escape(name)}\b", as_text(request["messages"])):
                raise RowError(
                    f"the input holds `{{{{{name}}}}}`, which orq would replace with the variable of that "
                    "name. Rename the variable."
                )
        return request

    async def send(self, request: Any, call: Call) -> Output:
        reply = await self._orq.invoke(
            "/v3/router/responses",
            self._body(request),
            call,
            what=f"agent `{self._key}` at version `{self._version}`",
            remedy="Check the target's `agent` and `version`, and the project of the key.",
            repeatable=self._repeatable,
        )
        response = read_object(reply)
        answer, calls, added = read_items(response.get("output") or [])
        output = build_output(
            {
                "tool_calls": [each | {"name": each["name"].removeprefix(self._prefix)} for each in calls],
                "trace_id": reply.headers.get("x-orq-trace-id")
                or (response.get("telemetry") or {}).get("trace_id"),
            }
        )
        output.answer, output.messages = answer, request["messages"] + added
        output.usage = read_usage(response.get("usage"))
        if response.get("status") != "completed" or response.get("error"):
            cause = response.get("error") or response.get("incomplete_details")
            raise PartialOutputError(
                f"the agent's response is `{response.get('status')}`"
                + (f": {head(as_text(cause))}" if cause else "")
                + (f". See the trace {output.trace_id}." if output.trace_id else ""),
                output,
            )
        return output

    def _body(self, request: Any) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": f"agent/{self._key}@{self._version}",
            "input": to_input(request["messages"]),
        }
        if "variables" in request:
            body["variables"] = request["variables"]
        if "metadata" in request:
            body["metadata"] = {name: as_text(value) for name, value in request["metadata"].items()}
        if "conversation" in request:
            body["thread"] = {"id": request["conversation"]}
        if "memory" in request or self._has_memory:
            # A memory of its own keeps one row from learning of another.
            fresh = f"evalspec-{request.get('conversation') or uuid4()}"
            body["memory"] = {"entity_id": as_text(request.get("memory", fresh))}
        return body
