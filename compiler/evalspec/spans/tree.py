"""The spans of one trace, and which of them tell of the same deed."""

from collections.abc import Iterator

from evalspec.spans import genai
from evalspec.spans.model import ModelStep, Span, ToolRun, parsed


class Tree:
    def __init__(self, spans: list[Span]) -> None:
        # An exporter may send a batch twice.
        self._by_id = {span.id: span for span in spans}
        self.spans = sorted(self._by_id.values(), key=lambda span: (span.start, -span.end))

    def ancestors(self, span: Span) -> Iterator[Span]:
        for _ in self.spans:  # Bounded, since parents may be given in a circle.
            if span.parent_id not in self._by_id:
                return
            span = self._by_id[span.parent_id]
            yield span

    def agent(self, span: Span) -> str | None:
        for each in (span, *self.ancestors(span)):
            metadata = parsed(each.attributes.get("metadata"))
            name = each.attributes.get("gen_ai.agent.name") or each.attributes.get("agent.name")
            name = name or (metadata.get("lc_agent_name") if type(metadata) is dict else None)
            if name:
                return str(name)
        return None

    def distinct_steps(self, steps: list[ModelStep]) -> list[ModelStep]:
        """With two instrumentors, each request has two spans. What only one of them holds is kept."""
        kept: list[ModelStep] = []
        for step in steps:
            twin = next((each for each in reversed(kept) if self._is_same_step(each, step)), None)
            if twin is None:
                kept.append(step)
                continue
            twin.inputs = max(twin.inputs, step.inputs, key=_size)
            twin.outputs = max(twin.outputs, step.outputs, key=_size)
            twin.usage = twin.usage if twin.usage["input_tokens"] else step.usage
        return kept

    def distinct_runs(self, runs: list[ToolRun]) -> list[ToolRun]:
        """An MCP call has spans of its client and its server too, and only those may say that it failed."""
        kept: list[ToolRun] = []
        for run in runs:
            ancestors = set(self.ancestors(run.span))
            hosts = [each for each in kept if _is_same_run(each, run, each.span in ancestors)]
            hosts = [each for each in hosts if each.span in ancestors][-1:] or hosts
            if not hosts:
                kept.append(run)
            elif len(hosts) == 1 and run.failure is not None:
                hosts[0].failure = hosts[0].failure or run.failure
        return kept

    def _is_same_step(self, first: ModelStep, second: ModelStep) -> bool:
        if second.span.start > first.span.end:
            return False
        if first.span in self.ancestors(second.span):
            return not (first.response_id and second.response_id) or first.response_id == second.response_id
        if first.span.scope == second.span.scope:
            return False
        if first.response_id and second.response_id:
            return bool(first.response_id == second.response_id)
        return all(first.usage[key] == second.usage[key] for key in ("input_tokens", "output_tokens"))


def _is_same_run(outer: ToolRun, inner: ToolRun, is_nested: bool) -> bool:
    # LangChain's spans are not made current, so those of MCP are within them only in time.
    is_during = is_nested or inner.span.end <= outer.span.end
    if genai.is_mcp(inner.span):
        # A client may put the server's name before the tool's.
        return outer.name.endswith(inner.name) and (is_nested or (is_during and not genai.is_mcp(outer.span)))
    is_same_call = bool(outer.call_id) and outer.call_id == inner.call_id
    is_twin = is_during and outer.name == inner.name and outer.span.scope != inner.span.scope
    return is_twin and (is_same_call or inner.span.parent_id == outer.span.id)


def _size(messages: object) -> int:
    return len(str(messages))
