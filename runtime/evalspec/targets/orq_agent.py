"""An agent that orq.ai runs, tools and all."""

import re
from typing import Any
from uuid import uuid4

from msgspec import UNSET

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target, Unpinned
from evalspec.language.templates import as_text
from evalspec.providers.orq import Connection, is_pinned, read_object, segment
from evalspec.providers.responses import Responses
from evalspec.results import Output
from evalspec.services.excerpts import head
from evalspec.targets._inputs import input_messages
from evalspec.transcripts.chat import assistant_text, objects
from evalspec.transcripts.messages import read_messages
from evalspec.transcripts.outputs import output_of, set_usage
from evalspec.transcripts.reading import Message
from evalspec.transcripts.usage import reply_usage


def build(options: Options, context: Context) -> Target:
    return _Agent(options, context)


class _Agent(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._orq = Connection(context.environment, context.http)
        self._key, self._version = str(options["agent"]), str(options["version"])
        self._prefix: str = options.get("tool_prefix", "")
        self._repeatable: bool = options["idempotent"]
        self._messages = input_messages(options, context)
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
        output = _read(response.get("output") or [])
        for made in output.tool_calls or ():
            made.name = made.name.removeprefix(self._prefix)
        trace_id = reply.headers.get("x-orq-trace-id") or (response.get("telemetry") or {}).get("trace_id")
        output.trace_id = None if trace_id is None else str(trace_id)
        output.messages = request["messages"] + (output.messages or [])
        set_usage(output, reply_usage(response.get("usage"), response.get("model")))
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
            "input": _input(request["messages"]),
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


def _input(messages: list[Message]) -> Any:
    """The whole history goes with each turn: orq refuses `previous_response_id` after some tools."""
    match messages:
        case [{"role": "user", "content": str(text)}]:
            return text
    return Responses().encode(messages)


def _read(items: Any) -> Output:
    reading = read_messages(objects(items, "output"), allows_new_items=True)
    output = output_of(reading)
    said = [each for each in reading.messages if each["role"] == "assistant"]
    # The agent stopped for a function that its caller must run. What it said before is no answer yet.
    is_waiting = (
        bool(reading.calls) and reading.calls[-1].result is UNSET and items[-1].get("type") != "message"
    )
    output.answer = None if is_waiting else "\n\n".join(filter(None, map(assistant_text, said))) or None
    return output
