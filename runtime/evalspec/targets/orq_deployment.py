"""A prompt that is deployed on orq.ai."""

from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, PartialOutputError, Scope, Target, Unpinned, build_output
from evalspec.providers.orq import Connection, read_object
from evalspec.results import Output
from evalspec.targets._inputs import input_messages
from evalspec.transcripts.endings import ending_fault, finish_reason
from evalspec.transcripts.outputs import set_usage
from evalspec.transcripts.usage import reply_usage


def build(options: Options, context: Context) -> Target:
    return _Deployment(options, context)


class _Deployment(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._orq = Connection(context.environment, context.http)
        self._key = str(options["deployment"])
        self._prefix: str = options.get("tool_prefix", "")
        self._fields = {
            name: options.template(name) for name in ("inputs", "context", "metadata") if name in options
        }
        if "inputs" not in options or "input" in options or context.converses:
            self._fields["messages"] = input_messages(options, context)

    async def prepare(self) -> Any:
        # The deployment's routing picks a variant and its version anew for each call.
        return Unpinned(self._orq.account.base_url)

    def request(self, scope: Scope) -> Any:
        return {"key": self._key} | {name: render(scope) for name, render in self._fields.items()}

    async def send(self, request: Any, call: Call) -> Output:
        reply = await self._orq.invoke(
            "/v2/deployments/invoke",
            request | {"invoke_options": {"include_usage": True}},
            call,
            what=f"deployment `{self._key}`",
            remedy="Check the target's `deployment`, and the project of the key.",
            repeatable=True,
        )
        response = read_object(reply) if reply.body else {}
        if not response.get("choices"):
            raise RowError(
                f"the deployment `{self._key}` gave no reply. Check that a variant matches the `context`."
            )
        choice = response["choices"][0]
        received = choice.get("message") if type(choice) is dict else None
        if type(received) is not dict:
            raise RowError(f"the deployment `{self._key}` sent a reply with no `message`: {reply.excerpt}")
        message = {"role": "assistant", "content": received.get("content") or received.get("url")}
        message |= {key: received[key] for key in ("tool_calls", "refusal", "reasoning") if received.get(key)}
        output = build_output(
            {"messages": [message], "trace_id": (response.get("telemetry") or {}).get("trace_id")}
        )
        for made in output.tool_calls or ():
            made.name = made.name.removeprefix(self._prefix)
        output.messages = [*request.get("messages", ()), *(output.messages or ())]
        set_usage(output, reply_usage(response.get("usage"), response.get("model")))
        unfinished = ending_fault(finish_reason(choice))
        if unfinished:
            problem = f"{unfinished} ({finish_reason(choice)})"
        elif received.get("role") == "exception" or not (response.get("is_final", True) or output.tool_calls):
            problem = "is not a finished answer"
        else:
            return output
        raise PartialOutputError(f"the deployment's reply {problem}. See its trace in the Studio.", output)
