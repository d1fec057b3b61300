"""Masks secrets in a result. Only users' and agents' text is touched, never a name that gates depend on."""

from msgspec import UNSET
from msgspec.structs import replace

from evalspec.results import Output, RowResult, Score, ToolCall
from evalspec.services.environment import Environment


def redact(result: RowResult, environment: Environment) -> RowResult:
    mask, in_message = environment.redact, environment.redact_message

    def in_call(call: ToolCall) -> ToolCall:
        return ToolCall(
            *(UNSET if part is UNSET else mask(part) for part in (call.name, call.arguments, call.result))
        )

    def in_output(output: Output) -> Output:
        texts = {field: mask(getattr(output, field)) for field in ("answer", "trace_id", "messages", "data")}
        return replace(
            output, tool_calls=output.tool_calls and list(map(in_call, output.tool_calls)), **texts
        )

    def in_score(score: Score) -> Score:
        votes = score.votes and [
            replace(vote, model=mask(vote.model), reason=in_message(vote.reason)) for vote in score.votes
        ]
        return replace(score, reason=in_message(score.reason), votes=votes)

    output = result.output and in_output(result.output)
    return replace(
        result,
        row=mask(result.row),
        output=output,
        scores={name: in_score(score) for name, score in result.scores.items()},
        error=result.error and in_message(result.error),
        redacted=result.redacted or output != result.output,
    )
