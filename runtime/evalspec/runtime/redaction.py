"""Masks secrets in a result. Only users' and agents' text is touched, never a name that gates depend on."""

from collections.abc import Iterable

from msgspec import UNSET
from msgspec.structs import astuple, replace

from evalspec.errors import FatalError
from evalspec.results import Output, RowResult, Score, ToolCall
from evalspec.services.secrets.environment import Environment


def refuse_keys_in_names(due: Iterable[RowResult], environment: Environment) -> None:
    """Gates and pairing need ids, group names and labels as they are, so these cannot be masked."""
    for result in due if environment.keys else ():
        names = f"{result.id} {result.groups} {result.labels}"
        for key, mask in environment.keys.items():
            if key in names:
                raise FatalError(
                    f"row {result.id}: its id, a group name or a label holds the secret [{mask}], "
                    "and reports show those unmasked. Take them from a column without it."
                )


def redact(result: RowResult, environment: Environment) -> RowResult:
    refuse_keys_in_names([result], environment)
    mask, in_message = environment.redact, environment.redact_message

    def in_call(call: ToolCall) -> ToolCall:
        return ToolCall(*(UNSET if part is UNSET else mask(part) for part in astuple(call)))

    def in_output(output: Output) -> Output:
        fields = ("answer", "reasoning", "trace_id", "messages", "data", "state")
        texts = {field: mask(getattr(output, field)) for field in fields}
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
        # A masked reply is not what the model said, so it is asked again.
        steps={key: step for key, step in (result.steps or {}).items() if mask(step.reply) == step.reply}
        or None,
        redacted=result.redacted or output != result.output,
    )
