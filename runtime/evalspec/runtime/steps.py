"""A plan's target and scorers, loaded and ready to call."""

from hashlib import blake2b
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.kinds import Check, Context, Judge, Target, Unpinned
from evalspec.plan import Step, digest
from evalspec.plan.fingerprints import encode_sorted
from evalspec.results import RowResult
from evalspec.runtime.recall import UNPINNED
from evalspec.runtime.scoring import Scoring
from evalspec.services.slots import Slots


class Steps:
    def __init__(self, context: Context) -> None:
        self.context = context
        plan = context.plan
        self.target: Target = self._build("targets", plan.target)
        if context.converses:
            from evalspec.targets.conversation.turns import Conversation

            self.target = Conversation(self.target, context.options(plan.target), context)
        self.checks: list[tuple[str, Scoring, Check]] = []
        self.judges: list[tuple[str, Scoring, Judge]] = []
        for name, scorer in plan.scorers.items():
            try:
                built = self._build("scorers", scorer.step)
            except EvalspecError as error:
                raise EvalspecError(f"scorer `{name}`: {error}") from None
            (self.judges if isinstance(built, Judge) else self.checks).append((name, Scoring(scorer), built))
        self.slots = {name: Slots(plan.run.concurrency) for name, _, _ in self.judges}
        """Each judge has its own, so that a slow one holds up neither the target nor another judge."""
        self._identities: dict[str | None, str] = {}
        self._marks: dict[str | None, str] = {}

    async def prepare(self) -> None:
        """Finds what the suite names on other services, before any call is paid for."""
        plan = self.context.plan
        self._identify(None, plan.target, await self.target.prepare())
        for name, _, judge in self.judges:
            scorer = replace(plan.scorers[name], description=None, when=None)
            self._identify(name, scorer, await judge.prepare())

    def request_key(self, scorer: str | None, repeat: int, request: Any) -> str:
        """Equal for two calls, of a scorer or of the target (None), when one may stand in for the other."""
        encoded = encode_sorted((self._identities[scorer], repeat, request))
        key = blake2b(self.context.environment.without_credentials(encoded), digest_size=12).hexdigest()
        return self._marks[scorer] + key

    def seals(self, result: RowResult) -> dict[str, str]:
        """A redacted output cannot be scored again, so its scores carry a digest of all they rest on."""
        return {
            name: self._marks.get(name, "")
            + digest((scorer, self._identities.get(name), result.row, result.request))
            for name, scorer in self.context.plan.scorers.items()
        }

    def _identify(self, scorer: str | None, definition: Any, prepared: Any) -> None:
        self._identities[scorer] = digest((definition, prepared))
        self._marks[scorer] = UNPINNED if isinstance(prepared, Unpinned) else ""

    def _build(self, family: str, step: Step) -> Any:
        kind = import_module(f"evalspec.{family}.{step.type}")
        return kind.build(self.context.options(step), self.context)
