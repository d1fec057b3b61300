"""Asks a model, or a jury of models, for a verdict."""

import asyncio
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Call, Case, Context, Finding, Judge, Options
from evalspec.language.templates import as_text
from evalspec.providers.media import Attachments
from evalspec.providers.model import Model
from evalspec.results import Vote
from evalspec.scorers._rubric import Rubric
from evalspec.scorers._verdicts import Scale, UnusableReplyError
from evalspec.services.excerpts import head
from evalspec.transcripts.reading import Message


def build(options: Options, context: Context) -> Judge:
    return _ModelJudge(options, context)


class _ModelJudge(Judge):
    takes_steps = True

    def __init__(self, options: Options, context: Context) -> None:
        self._scale = Scale(options)
        self._jury = "jury" in options
        self._models = _jurors(options, context) if self._jury else [Model(options, context)]
        self._settings = [model.settings for model in self._models]
        instruction = self._scale.instruction
        self._messages = (
            Rubric(options, instruction, context.folder).messages
            if "rubric" in options
            else _prompt(options, instruction)
        )

    def request(self, case: Case) -> Any:
        return {"models": self._settings, "messages": self._messages(case)}

    async def send(self, request: Any, call: Call) -> Finding:
        messages = request["messages"]
        if self._jury:
            finding = await self._vote(messages, call)
        else:
            finding = await self._ask(self._models[0], messages, call, key=None)
        finding.usage = call.usage
        return finding

    async def _vote(self, messages: list[Message], call: Call) -> Finding:
        votes = []

        async def cast(juror: int, model: Model) -> None:
            try:
                finding = await self._ask(model, messages, call, key=juror)
            except RowError as error:
                raise RowError(f"the juror {model.name} did not vote: {error}") from error
            votes.append(Vote(model.name, finding.value, finding.reason, juror))

        asked = [cast(juror, model) for juror, model in enumerate(self._models)]
        if errors := list(filter(None, await asyncio.gather(*asked, return_exceptions=True))):
            # An error that stops the run comes before one that costs this row its verdict.
            raise min(errors, key=lambda error: isinstance(error, RowError))
        votes.sort(key=lambda vote: vote.juror)
        try:
            value, reason = _median(votes) if self._scale.range else _most_votes(votes)
        except RowError:
            call.forget()  # A tied jury is asked afresh.
            raise
        return Finding(value, reason, votes)

    async def _ask(self, model: Model, messages: list[Message], call: Call, key: int | None) -> Finding:
        """Both askings have the same key, so a vote is found again whichever of them gave it."""
        try:
            return await call.step(partial(self._verdict, model, messages, call), Finding, key=key)
        except _NoVerdictError as first:
            messages = [
                *messages,
                {"role": "assistant", "content": first.text or "(nothing)"},
                {"role": "user", "content": f"That reply {first.complaint}. {self._scale.instruction}"},
            ]
        try:
            return await call.step(partial(self._verdict, model, messages, call), Finding, key=key)
        except _NoVerdictError as second:
            raise RowError(
                f"{model.name} was asked twice and gave no verdict: its reply {second.problem}. "
                f"It wrote: {head(second.text) or 'nothing'}"
            ) from None

    async def _verdict(self, model: Model, messages: list[Message], call: Call) -> Finding:
        completion = await model.complete(model.api.encode(messages), call, schema=self._scale.schema)
        text = model.text(completion)
        if completion.unfinished:
            complaint = "was cut off. Keep the reason to one sentence"
            raise _NoVerdictError(text, completion.unfinished, complaint)
        try:
            return Finding(*self._scale.read(text))
        except UnusableReplyError as error:
            problem = f"{error}. Use a model with structured output, or a clearer prompt"
            raise _NoVerdictError(text, problem, str(error)) from None


class _NoVerdictError(Exception):
    """`problem` is worded for the user, and `complaint` for the model."""

    def __init__(self, text: str, problem: str, complaint: str) -> None:
        self.text = text
        self.problem = problem
        self.complaint = complaint


def _prompt(options: Options, instruction: str) -> Callable[[Case], list[Message]]:
    render = options.text("prompt")

    def messages(case: Case) -> list[Message]:
        attachments = Attachments()
        content = attachments.after(attachments.take(render(case.scope)))
        return [{"role": "system", "content": instruction}, {"role": "user", "content": content}]

    return messages


def _jurors(options: Options, context: Context) -> list[Model]:
    return [
        Model(options.within("jury", index), context, parent=options)
        if isinstance(juror, dict)
        else Model(options, context, name=juror)
        for index, juror in enumerate(options["jury"])
    ]


def _most_votes(votes: list[Vote]) -> tuple[bool | float, str]:
    (value, count), *others = Counter(vote.value for vote in votes).most_common()
    if others and others[0][1] == count:
        raise RowError(f"the jury is tied ({_tally(votes)}). Add a juror, or make the rubric more precise.")
    reason = next(vote.reason for vote in votes if vote.value == value)
    return value, f"{count} of {len(votes)} jurors: {reason}"


def _median(votes: list[Vote]) -> tuple[float, str]:
    ranked = sorted(votes, key=lambda vote: vote.value)
    low, high = ranked[(len(votes) - 1) // 2], ranked[len(votes) // 2]
    # In decimals, so that halfway between 0.1 and 0.7 meets a cutoff of 0.4.
    value = float((Decimal(str(low.value)) + Decimal(str(high.value))) / 2)
    return value, f"the median of {_tally(votes)}: {low.reason}"


def _tally(votes: list[Vote]) -> str:
    return ", ".join(f"{vote.model} {as_text(vote.value)}" for vote in votes)
