"""A plan's target and scorers, built and ready to call."""

import os
from functools import partial
from hashlib import blake2b
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.kinds import Context, Replay, Target, Unpinned
from evalspec.plan import Step, digest
from evalspec.plan.fingerprints import encode_sorted
from evalspec.results import RowResult
from evalspec.runtime.journal.earlier_calls import UNPINNED
from evalspec.runtime.lineup import Lineup
from evalspec.runtime.scoring import Scoring
from evalspec.services.slots import Slots
from evalspec.targets._wrappers import wrapped

if TYPE_CHECKING:
    from evalspec.runtime.row_checks import RowChecks


class LoadedSuite:
    def __init__(self, context: Context) -> None:
        self.context = context
        plan = context.plan
        self.target: Target | Replay = self._build("targets", plan.target)
        if isinstance(self.target, Target):
            self.target = wrapped(self.target, context)
        self.has_seats = bool(context.workers)
        """The agent runs in a worker, where each row keeps a seat."""
        if self.has_seats:
            context.workers[0].gives_seats = True
        self._common = Lineup(self.has_seats)
        self.row_checks: dict[str, RowChecks] = {}
        for name, scorer in plan.scorers.items():
            try:
                if name in plan.row_checks:
                    self.row_checks[name] = self._load_checks(name)
                else:
                    scoring = Scoring(scorer, converses=context.converses)
                    self._common.add(name, scoring, self._build("scorers", scorer.step))
            except EvalspecError as error:
                raise EvalspecError(f"scorer `{name}`: {error}") from None
        lineups = [self._common, *(each.forms for each in self.row_checks.values())]
        self._judges = [judge for each in lineups for judge in each.judges]
        self.slots = {name: Slots(plan.run.concurrency) for name in plan.scorers}
        """Each judge has its own, so that a slow one holds up neither the target nor another judge."""
        self.watches_agent = False
        """Some scorer may read what the agent's last call left behind, in a module or a file."""
        self.scorer_files = ""
        """A digest of the data files that only scorers read."""
        self._definitions = {name: digest(scorer) for name, scorer in plan.scorers.items()}
        self._identities: dict[str | None, str] = {}
        self._marks: dict[str | None, str] = {}

    @property
    def waits(self) -> bool:
        return isinstance(self.target, Target) or bool(self._judges)

    @property
    def open_files(self) -> int:
        """How many a row can hold at once."""
        at_target = self.target.open_files if isinstance(self.target, Target) else 0
        # The checks of one scorer share its slots.
        most: dict[str, int] = {}
        for name, scoring, judge in self._judges:
            most[name] = max(most.get(name, 0), judge.open_files * scoring.calls)
        return at_target + sum(most.values())

    def lineup(self, row: dict[str, Any]) -> Lineup:
        if not self.row_checks:
            return self._common
        lineup = self._common.copy()
        for checks in self.row_checks.values():
            checks.join(lineup, row)
        return lineup

    def limit_judges(self, concurrency: int) -> None:
        for slots in self.slots.values():
            slots.limit = concurrency

    async def prepare(self) -> None:
        """Imports the suite's code and finds what it names on other services, before any call is paid for."""
        context, plan = self.context, self.context.plan
        for functions in context.workers:
            await functions.start()
        for name, _, _ in self._common.beside_agent:
            if any(each.may_read_agent_state(plan.scorers[name].step) for each in context.workers):
                self._common.stateful.append(name)
                if any(each.remembers_rows(plan.scorers[name].step) for each in context.workers):
                    # It would not see a row whose score was kept, so no later run may keep one.
                    self._definitions[name] = os.urandom(8).hex()
            self.watches_agent |= any(
                each.may_watch_agent(plan.scorers[name].step) for each in context.workers
            )
        if isinstance(self.target, Target):
            self._identify(None, plan.target, await self.target.prepare())
        for name, checks in self.row_checks.items():
            self._identify(name, "row_checks", await checks.prepare())
            self.watches_agent |= self.has_seats and checks.watches_agent
        for name, _, judge in self._common.judges:
            scorer = replace(plan.scorers[name], description=None, when=None)
            self._identify(name, scorer, await judge.prepare())

    def request_key(self, scorer: str | None, repeat: int, request: Any) -> str:
        """Equal for two calls, of a scorer or of the target (None), when one may stand in for the other."""
        encoded = encode_sorted((self._identities[scorer], repeat, request))
        key = blake2b(self.context.environment.without_credentials(encoded), digest_size=12).hexdigest()
        return self._marks[scorer] + key

    def seal(self, scorer: str, result: RowResult) -> str:
        """A score that cannot be worked out again carries this digest of all that it rests on."""
        definition: Any = self._definitions.get(scorer)
        if definition is None:
            check, scorer = scorer, scorer.rpartition("[")[0]
            definition = self.row_checks[scorer].definition(result.row, check)
        basis = (definition, self._identities.get(scorer), self.scorer_files)
        prices = self.context.plan.prices
        return self._marks.get(scorer, "") + digest(
            ((basis, prices) if prices else basis, result.row, result.request)
        )

    def _identify(self, scorer: str | None, definition: Any, prepared: Any) -> None:
        self._identities[scorer] = digest((definition, prepared))
        self._marks[scorer] = UNPINNED if isinstance(prepared, Unpinned) else ""

    def _load_checks(self, name: str) -> "RowChecks":
        from evalspec.runtime.row_checks import RowChecks

        return RowChecks(name, self.context, partial(self._build, "scorers"))

    def _build(self, family: str, step: Step) -> Any:
        kind = import_module(f"evalspec.{family}.{step.type}")
        return kind.build(self.context.options(step), self.context)
