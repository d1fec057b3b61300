"""Takes one row from its request to its scores, reusing the paid calls that it can."""

from collections.abc import Callable
from functools import partial
from time import perf_counter, time
from typing import Any

import msgspec
from msgspec.structs import replace

from evalspec.errors import FatalError
from evalspec.kinds import Call, Case, Judge, PartialOutputError
from evalspec.results import RowResult, Score
from evalspec.runtime.calls import Books, PaidCall
from evalspec.runtime.recall import Recall
from evalspec.runtime.redaction import redact
from evalspec.runtime.scoring import SKIPPED, Scoring, explain
from evalspec.runtime.spending import Spending
from evalspec.runtime.steps import Steps
from evalspec.transcripts.history import after_history
from evalspec.transcripts.outputs import credit_only

Record = Callable[[RowResult, bytes, bool], None]
"""Takes a result, its JSON, and whether it is the row's last word or only a paid call to keep."""

_UNFINISHED = Score("error", None, "the run stopped before this score")
_encode = msgspec.json.Encoder().encode


class Evaluator:
    def __init__(self, steps: Steps, recall: Recall, spending: Spending, record: Record) -> None:
        self._steps = steps
        self._plan = plan = steps.context.plan
        self._environment = steps.context.environment
        self._recall = recall
        self._spending = spending
        self._record = record
        self._books = Books(steps, recall, spending, partial(self._write, final=False))
        self._unfinished = dict.fromkeys(plan.scorers, _UNFINISHED)
        self._lost_judges: dict[str, FatalError] = {}
        self._may_skip_all = all(scorer.when for scorer in plan.scorers.values())

    async def produce(self, result: RowResult) -> Case | None:
        """Gets the output and the scores that need no waiting. Returns a case if judges remain."""
        steps = self._steps
        scope = {**steps.context.constants, "row": result.row}
        result.steps = self._recall.steps(result.id, result.repeat)
        try:
            if result.error is None:
                request = steps.target.request(scope)
                if not self._plan.target.calls:
                    result.output = await steps.target.send(request, Call())
                elif not self._recall_output(result, key := steps.request_key(None, result.repeat, request)):
                    await self._call_target(result, key, request)
                scope["output"] = msgspec.to_builtins(result.output)
        except Exception as error:
            result.error, result.request = explain(error), None
            result.output = error.output if isinstance(error, PartialOutputError) else None
        if result.error is None and result.output is not None and not result.redacted:
            case = Case(result.row, result.output, scope)
            scores = result.scores = self._unfinished.copy()
            if result.request and steps.judges:
                self._write(result, final=False)
            for name, scoring, check in steps.checks:
                scores[name] = scoring.check(check, case)
            if steps.judges:
                return case
        self._finish(result)
        return None

    async def judge(self, result: RowResult, case: Case, *, together: bool = True) -> None:
        """If the run stops meanwhile, the row keeps the scores it has."""
        judges = self._steps.judges
        try:
            if together and len(judges) > 1:
                import asyncio

                calls = (self._judge(result, case, *judge) for judge in judges)
                for error in filter(None, await asyncio.gather(*calls, return_exceptions=True)):
                    raise error
            else:
                for name, scoring, judge in judges:
                    await self._judge(result, case, name, scoring, judge)
        finally:
            self._finish(result)

    def _recall_output(self, result: RowResult, key: str) -> bool:
        if (earlier := self._recall.output(key, result.id)) is None:
            return False
        if earlier.redacted:
            seals = {name: score.request for name, score in earlier.scores.items()}
            if seals != self._steps.seals(replace(result, request=key)):
                return False
            result.scores, result.redacted = earlier.scores, True
        result.output, result.attempts = earlier.output, earlier.attempts
        result.request, result.called_at = key, earlier.called_at
        self._recall.count(earlier.called_at, outputs=1)
        return True

    async def _call_target(self, result: RowResult, key: str, request: Any) -> None:
        call = PaidCall(self._books, result, None, key)
        started = perf_counter()
        try:
            output = await call.make(self._steps.target, request)
        finally:
            result.attempts = call.attempts or 1
        call.forget()
        if output.messages and not self._steps.context.converses:
            own = after_history(output.messages, result.row.values())
            if own is not output.messages:
                credit_only(output, own)
        if output.latency is None:
            output.latency = round(max(perf_counter() - started - call.waited, 0), 6)
        result.output, result.request, result.called_at = output, key, round(time(), 3)

    async def _judge(self, result: RowResult, case: Case, name: str, scoring: Scoring, judge: Judge) -> None:
        try:
            if scoring.applies and not scoring.applies(case.scope):
                score = SKIPPED
            elif self._plan.scorers[name].step.calls:
                score = await self._paid_score(result, name, scoring, judge, judge.request(case))
            else:
                await (slots := self._steps.slots[name]).acquire()
                try:
                    score = scoring.from_finding(await judge.send(judge.request(case), Call()))
                finally:
                    slots.release()
        except Exception as error:
            score = scoring.from_fault(error)
        result.scores[name] = score
        # A lone judge needs no line of its own: its row is written next.
        if score.request and len(self._steps.judges) > 1:
            self._keep(result, name)

    def _keep(self, result: RowResult, name: str) -> None:
        alone = RowResult(
            result.id,
            result.repeat,
            result.position,
            {},
            None,
            {name: result.scores[name]},
            steps=result.steps,
        )
        self._write(alone, final=False)

    async def _paid_score(
        self, result: RowResult, name: str, scoring: Scoring, judge: Judge, request: Any
    ) -> Score:
        key = self._steps.request_key(name, result.repeat, request)
        earlier = self._recall.score(key, result.id, name) or _UNFINISHED
        self._recall.count(earlier.called_at, scores=earlier.status != "error")
        if earlier.status != "error":
            return earlier

        call = PaidCall(self._books, result, name, key)
        await (slots := self._steps.slots[name]).acquire()
        try:
            if name in self._lost_judges:
                raise self._lost_judges[name]
            score = scoring.from_finding(await call.make(judge, request))
            score.request, score.called_at = key, round(time(), 3)
            call.forget()
        except FatalError as error:
            self._lost_judges[name] = error
            raise
        except Exception as error:
            score = scoring.from_fault(error)
        finally:
            slots.release()
        score.attempts = call.attempts
        return score

    def _finish(self, result: RowResult) -> None:
        scores = result.scores.values()
        if self._may_skip_all and scores and all(score is SKIPPED for score in scores):
            result.error = "every scorer skips this row. Widen a `when`, or remove the row."
        if result.error is not None:
            result.scores = dict.fromkeys(self._plan.scorers, Score("error", None, result.error))
        if result.error is not None or all(score.status != "error" for score in scores):
            result.steps = None
        self._write(result, final=True)
        self._spending.check_measurable(result)

    def _write(self, result: RowResult, *, final: bool) -> None:
        line = _encode(result)
        if self._environment.may_leak(line):
            masked = redact(result, self._environment)
            if masked.redacted and masked.request:
                seals = self._steps.seals(result)
                for name, score in masked.scores.items():
                    score.request = None if score.status == "error" else seals[name]
            result, line = masked, _encode(masked)
        self._record(result, line, final)
