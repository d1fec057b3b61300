"""An agent that orq.ai runs, tools and all."""

import re
from typing import Any
from uuid import uuid4

from evalspec.chat.completions import read_usage
from evalspec.chat.inputs import input_messages
from evalspec.errors import FatalError, RowError
from evalspec.kinds import Context, Options, PartialOutputError, Scope, Target, build_output
from evalspec.results import Output
from evalspec.services.excerpts import head
from evalspec.services.http import HttpError
from evalspec.services.orq import Connection, Resource, is_pinned, read_object, segment, unknowable
from evalspec.targets._orq_items import read_items, to_input
from evalspec.templates import as_text


def build(options: Options, context: Context) -> Target:
    return _Agent(options, context)


class _Agent(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._orq = Connection(context.environment, context.http)
        self._key, self._version = str(options["agent"]), str(options["version"])
        if "@" in self._key:
            raise FatalError(f"the `agent` is `{self._key}`. Give its key alone, and the rest as `version`.")
        self._prefix: str = options.get("tool_prefix", "")
        self._repeatable: bool = options["idempotent"]
        self._messages = input_messages(options)
        self._extras = {
            name: options.template(name) for name in ("variables", "metadata", "memory") if name in options
        }
        self._has_memory = False

    async def prepare(self) -> Any:
        agent = await self._manifest()
        self._has_memory = bool(agent.get("memory_stores"))
        if is_pinned(self._version):
            return self._orq.account.base_url, agent.get("_id")
        if self._version == "latest" and agent:
            return {field: value for field, value in agent.items() if field != "metrics"}
        return unknowable()

    async def _manifest(self) -> Resource:
        """The agent as it is now. Empty for a key that may call agents but not read them."""
        try:
            return await self._orq.get(f"/v2/agents/{segment(self._key)}")
        except HttpError as error:
            if error.status == 403:
                return {}
            if error.status == 404:
                raise FatalError(
                    f"orq has no agent `{self._key}`. Check the target's `agent`, and the project of the key."
                ) from None
            raise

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

    async def call(self, request: Any) -> Output:
        reply = await self._orq.invoke(
            "/v3/router/responses",
            self._body(request),
            what=f"version `{self._version}` of the agent `{self._key}`",
            remedy="Check the target's `version`.",
            repeatable=self._repeatable,
        )
        response = read_object(reply)
        answer, calls, added = read_items(response.get("output") or [])
        output = build_output(
            {
                "tool_calls": [call | {"name": call["name"].removeprefix(self._prefix)} for call in calls],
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
