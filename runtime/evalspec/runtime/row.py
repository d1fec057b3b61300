"""Takes one row from its request to its scores, reusing the paid calls that it can."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from time import perf_counter, time
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from evalspec.datasets.model import without_checks
from evalspec.errors import FatalError, RowError
from evalspec.kinds import Call, Judge, PartialOutputError, Scope, Target
from evalspec.providers.prices import Prices
from evalspec.results import Output, RowResult, Score
from evalspec.runtime.budget import Spending
from evalspec.runtime.calls import Books, PaidCall
from evalspec.runtime.journal.earlier_calls import EarlierCalls
from evalspec.runtime.lineup import UNFINISHED, Lineup, NamedJudge, RowCase
from evalspec.runtime.loaded_suite import LoadedSuite
from evalspec.runtime.redaction import redact
from evalspec.runtime.scoring import SKIPPED, Scoring, explain
from evalspec.transcripts.history import after_history
from evalspec.transcripts.outputs import credit_only

if TYPE_CHECKING:
    from evalspec.workers.pool import Seat

Record = Callable[[RowResult, bytes, bool], None]
"""Takes a result, its JSON, and whether it is the row's last word or only a paid call to keep."""

_UNASKED = Score("skipped", None, "not asked, since no open gate needed it")
_encode = msgspec.json.Encoder().encode


class RowRunner:
    def __init__(self, suite: LoadedSuite, earlier: EarlierCalls, spending: Spending, record: Record) -> None:
        self.suite = suite
        self._plan = plan = suite.context.plan
        self._environment = suite.context.environment
        self._prices = Prices(suite.context)
        self._earlier = earlier
        self._spending = spending
        self._record = record
        self._books = Books(suite, earlier, spending, partial(self._write, final=False))
        self._has_paid_judges = any(scorer.step.calls for scorer in plan.scorers.values())
        self._lost_judges: dict[str, FatalError] = {}
        self._may_skip_all = all(each.when or name in plan.row_checks for name, each in plan.scorers.items())

    def replay(self, result: RowResult) -> RowCase | None:
        """`answer` for a recorded target, which needs no event loop."""
        assert not isinstance(self.suite.target, Target)
        scope = {**self.suite.context.constants, "row": result.row}
        case = None
        if result.error is None:
            try:
                result.output = self.suite.target(scope)
            except Exception as error:
                result.error = explain(error)
            else:
                lineup = self.suite.lineup(result.row)
                result.scores = lineup.unfinished.copy()
                case = self._check(result, scope, lineup)
        return self._unless_finished(result, case)

    async def answer(self, result: RowResult) -> RowCase | None:
        """All that a row does while it has its place at the target. Returns a case if judges remain."""
        suite = self.suite
        result.steps = self._earlier.steps(result.id, result.repeat)
        if not isinstance(suite.target, Target):
            return self.replay(result)
        case = None
        if result.error is None and suite.has_seats:
            try:
                case = await suite.context.workers[0].pool.seated(partial(self._answer, suite.target, result))
            except RowError as error:
                result.error, result.request = str(error), None
        elif result.error is None:
            case = await self._answer(suite.target, result, None)
        return self._unless_finished(result, case)

    async def judge(self, result: RowResult, case: RowCase) -> None:
        """If the run stops meanwhile, the row keeps the scores it has."""
        try:
            await self._ask_all(case.lineup.judges, result, case, None)
        finally:
            self._finish(result)

    async def _answer(self, target: Target, result: RowResult, seat: Seat | None) -> RowCase | None:
        suite, lineup = self.suite, self.suite.lineup(result.row)
        scope = {**suite.context.constants, "row": result.row}
        result.error, result.scores = None, lineup.unfinished.copy()
        try:
            request = target.request(scope | {"row": without_checks(result.row, self._plan.dataset)})
            result.request = suite.request_key(None, result.repeat, request)
            if not self._take_earlier_output(result, lineup):
                await self._call_target(target, result, request, seat)
        except Exception as error:
            result.error, result.request = explain(error), None
            result.output = error.output if isinstance(error, PartialOutputError) else None
            return None
        if result.redacted:
            return None
        if lineup.judges or lineup.beside_agent:
            self._write(result, final=False)
        case = self._check(result, scope, lineup)
        if lineup.beside_agent:
            due = [each for each in lineup.beside_agent if result.scores[each[0]] is UNFINISHED]
            await self._ask_all(due, result, case, seat)
            for name in lineup.stateful:
                if result.scores[name].status != "error":
                    result.scores[name] = replace(result.scores[name], request=suite.seal(name, result))
        return case

    def _take_earlier_output(self, result: RowResult, lineup: Lineup) -> bool:
        """The scores that cannot be worked out again come with it. If one is stale, so is the output."""
        assert result.request is not None
        earlier = self._earlier.output(result.request, result.id)
        if earlier is None:
            self._earlier.note_missing(result)
            return False
        sealed = list(lineup.unfinished) if earlier.redacted else lineup.stateful
        for name in sealed:
            if earlier.scores.get(name, UNFINISHED).request != self.suite.seal(name, result):
                self._earlier.note_unscorable(earlier, name)
                return False
        result.scores.update({name: earlier.scores[name] for name in sealed})
        result.output, result.attempts = earlier.output, earlier.attempts
        result.called_at, result.redacted = earlier.called_at, earlier.redacted
        self._earlier.count(earlier.called_at, outputs=1)
        return True

    async def _call_target(self, target: Target, result: RowResult, request: Any, seat: Seat | None) -> None:
        assert result.request is not None
        call = PaidCall(self._books, result, None, result.request, self._plan.target.calls)
        call.seat = seat
        started = perf_counter()
        try:
            output = await call.make(target, request, partial(self._leave_out_history, result))
        except RowError:
            if not call.may_go_on:
                call.forget()
            raise
        finally:
            result.attempts = call.attempts or 1
        call.forget()
        if output.latency is None:
            output.latency = round(max(perf_counter() - started - call.waited, 0), 6)
        result.output, result.called_at = output, round(time(), 3)

    def _leave_out_history(self, result: RowResult, output: Output) -> None:
        if output.messages and not self.suite.context.converses:
            own = after_history(output.messages, result.row.values())
            if own is not output.messages:
                credit_only(output, own)

    def _check(self, result: RowResult, scope: Scope, lineup: Lineup) -> RowCase:
        """Gives the scores that need no waiting."""
        assert result.output is not None
        if result.output.metered:
            self._prices.apply(result.output)
        scope["output"] = msgspec.to_builtins(result.output)
        case = RowCase(result.row, result.output, scope, lineup)
        for name, scoring, check in lineup.checks:
            result.scores[name] = scoring.check(check, case)
        return case

    async def _ask_all(
        self, judges: list[NamedJudge], result: RowResult, case: RowCase, seat: Seat | None
    ) -> None:
        """Scorers that cost nothing take turns, since a task for each takes longer than most of them do."""
        if len(judges) == 1 or seat is not None or not self._has_paid_judges:
            for judge in judges:
                await self._ask(*judge, result, case, seat)
            return
        import asyncio

        asking = (self._ask(*judge, result, case, seat) for judge in judges)
        for error in await asyncio.gather(*asking, return_exceptions=True):
            if error is not None:
                raise error

    async def _ask(
        self, name: str, scoring: Scoring, judge: Judge, result: RowResult, case: RowCase, seat: Seat | None
    ) -> None:
        scorer = scoring.part_of or name
        try:
            if scorer in result.unasked:
                score = _UNASKED
            elif scoring.applies and not scoring.applies(case.scope):
                score = SKIPPED
            elif scoring.calls:
                score = await self._paid_score(result, scorer, scoring, judge, judge.request(case))
            else:
                call = Call()
                call.seat = seat
                score = scoring.from_finding(await judge.send(judge.request(case), call))
        except Exception as error:
            score = scoring.from_fault(error)
        result.scores[name] = score
        # A lone judge needs no line of its own: its row is written next.
        if score.request and len(case.lineup.judges) > 1:
            alone = RowResult(result.id, result.repeat, result.position, {}, None, {name: score})
            alone.steps = result.steps
            self._write(alone, final=False)

    async def _paid_score(
        self, result: RowResult, name: str, scoring: Scoring, judge: Judge, request: Any
    ) -> Score:
        key = self.suite.request_key(name, result.repeat, request)
        earlier = self._earlier.score(key, result.id, name)
        if earlier is not None:
            self._earlier.count(earlier.called_at, scores=1)
            return earlier
        call = PaidCall(self._books, result, name, key, scoring.calls)
        try:
            async with self.suite.slots[name]:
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
        score.attempts = call.attempts
        return score

    def _unless_finished(self, result: RowResult, case: RowCase | None) -> RowCase | None:
        if case is not None and case.lineup.judges:
            return case
        self._finish(result)
        return None

    def _finish(self, result: RowResult) -> None:
        scores = result.scores.values()
        may_skip_all = self._may_skip_all and not result.unasked
        if may_skip_all and scores and all(score.status == "skipped" for score in scores):
            result.error = "every scorer skips this row. Widen a `when`, or remove the row."
        # Only a call that erred goes on from its steps.
        if result.steps and result.error is None and all(score.status != "error" for score in scores):
            result.steps = None
        if result.error is not None:
            result.scores = dict.fromkeys(self._plan.scorers, Score("error", None, result.error))
        self._write(result, final=True)
        self._spending.check_measurable(result)

    def _write(self, result: RowResult, *, final: bool) -> None:
        line = _encode(result)
        if self._environment.may_leak(line):
            masked = redact(result, self._environment)
            if masked.redacted and masked.request:
                for name, score in masked.scores.items():
                    is_given = score.status != "error" and name not in result.unasked
                    score.request = self.suite.seal(name, result) if is_given else None
            result, line = masked, _encode(masked)
        if final and self.suite.row_checks:
            result = replace(result, scores={name: self._whole(name, result) for name in self._plan.scorers})
            line = _encode(result)
        self._record(result, line, final)

    def _whole(self, name: str, result: RowResult) -> Score:
        checks = self.suite.row_checks.get(name)
        if checks is None or result.error is not None:
            return result.scores[name]
        return _UNASKED if name in result.unasked else checks.fold(result.row, result.scores)
