"""What the spans of one trace say that the agent did."""

from typing import Any

from msgspec import UNSET

from evalspec.spans import genai, openinference
from evalspec.spans.calls import join_calls
from evalspec.spans.model import Message, ModelStep, Span, ToolRun, TraceError, as_text, tool_message
from evalspec.spans.tree import Tree

_SWITCH_ON_CONTENT = (
    "Switch content capture on: `include_content=True` for Pydantic AI, "
    "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content for Anthropic's SDK, "
    "`trace_include_sensitive_data` for the OpenAI Agents SDK, no OPENINFERENCE_HIDE_ variable, "
    "and otherwise OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY with "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental."
)
_TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")


def is_deed(span: Span) -> bool:
    """Whether the span is of a model's reply or a tool's run."""
    convention = _convention(span)
    return bool(convention.is_model(span) or convention.is_tool(span))


def shows_an_agent(spans: list[Span]) -> bool:
    """MCP's own spans do not: its SDK makes them whether or not the agent is instrumented."""
    return any(is_deed(span) and not genai.is_mcp(span) for span in spans)


class Trace:
    def __init__(self, spans: list[Span]) -> None:
        """Raises `TraceError` if the spans may hide a call."""
        self._tree = tree = Tree(spans)
        steps = [
            _convention(each).model_step(each) for each in tree.spans if _convention(each).is_model(each)
        ]
        runs = [_convention(each).tool_run(each) for each in tree.spans if _convention(each).is_tool(each)]
        # A request that failed has neither a reply nor tokens.
        steps = [step for step in steps if step.outputs or step.span.failure is None]
        self._steps: list[ModelStep] = tree.distinct_steps(steps)
        self._runs: list[ToolRun] = tree.distinct_runs(runs)
        self._calls = join_calls(self._steps, self._runs)
        self._check_content()

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [call.as_fields(self._tree) for call in self._calls if not call.is_typed_output]

    @property
    def usages(self) -> list[dict[str, Any]]:
        """One for each reply of a model."""
        return [step.usage for step in self._steps]

    def as_row(self) -> dict[str, Any]:
        """The transcript is that of the main agent. The calls and the usage are those of all."""
        spans, messages = self._tree.spans, self._messages()
        prompts = [each["content"] for each in messages if each["role"] == "user"]
        last = messages[-1] if messages else {}
        row = {
            "id": spans[0].trace_id,
            "input": prompts[-1] if prompts else None,
            "answer": last.get("content") if last.get("role") == "assistant" else None,
            "messages": messages or None,
            "tool_calls": self.tool_calls,
            "usage": self._total_usage(),
            "latency": max(max(span.end for span in spans) - spans[0].start, 0) / 1e9,
        }
        return {name: value for name, value in row.items() if value not in (None, "")}

    def _check_content(self) -> None:
        for step in self._steps:
            is_blank = not step.outputs or not any(map(_has_content, step.inputs + step.outputs))
            if step.span.has_lost_attributes and (is_blank or not self._runs):
                raise TraceError(
                    f"the span `{step.span.name}` had more attributes than its limit, and lost some. "
                    "Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000."
                )
            if is_blank:
                raise TraceError(f"the span `{step.span.name}` does not hold the reply. {_SWITCH_ON_CONTENT}")
        for call in self._calls:
            # MCP's own spans never have content.
            if call.run and call.arguments is call.result is UNSET and not genai.is_mcp(call.run.span):
                name = call.run.span.name
                raise TraceError(
                    f"the span `{name}` has neither arguments nor a result. {_SWITCH_ON_CONTENT}"
                )

    def _messages(self) -> list[Message]:
        tools = {run.span for run in self._runs}
        steps = [step for step in self._steps if tools.isdisjoint(self._tree.ancestors(step.span))]
        messages = [_written(each) for each in steps[0].inputs] if steps else []
        for step in steps:
            calls = [call for call in self._calls if call.step is step]
            typed = [call for call in calls if call.is_typed_output]
            if typed:
                messages.append({"role": "assistant", "content": as_text(typed[0].arguments)})
                continue
            replies = [each for each in step.outputs if each["role"] != "tool"]
            reply = {"role": "assistant", "content": "".join(each["content"] for each in replies)}
            asked = [call for each in replies for call in each.get("tool_calls", ())]
            messages.append(reply | {"tool_calls": asked} if asked else reply)
            messages += (
                tool_message(call.id, as_text(call.result)) for call in calls if call.result is not UNSET
            )
        return messages

    def _total_usage(self) -> dict[str, Any] | None:
        usages = self.usages
        if not usages or any(each[key] is None for each in usages for key in _TOKENS):
            return None
        models = {str(each["model"] or "") for each in usages}
        total: dict[str, Any] = {key: sum(each[key] for each in usages) for key in _TOKENS}
        return total | {"model": models.pop()} if len(models) == 1 and all(models) else total


def _convention(span: Span) -> Any:
    return openinference if openinference.KIND in span.attributes else genai


def _has_content(message: Message) -> bool:
    return bool(message["content"]) or any(
        call["function"]["arguments"] for call in message.get("tool_calls", ())
    )


def _written(message: Message) -> Message:
    return message | {"content": as_text(message["content"])}
