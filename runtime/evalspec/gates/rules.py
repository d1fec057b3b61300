"""The part of a plan that gates need."""

from evalspec.plan import Plan
from evalspec.results import Rules, ScorerRule


def rules_of(plan: Plan) -> Rules:
    scorers = {
        name: ScorerRule(
            type=each.step.type,
            returns=each.returns,
            range=each.range,
            description=each.description,
            tools=each.tools,
        )
        for name, each in plan.scorers.items()
    }
    return Rules(
        scorers=scorers,
        groups=plan.groups,
        thresholds=plan.thresholds,
        repeats=plan.run.repeats,
        trials=plan.dataset.trial is not None,
        trial_column=plan.dataset.trial,
    )
