"""Fingerprints say whether two plans do the same thing, wherever they were compiled."""

from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from evalspec.plan.model import Plan

encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Fingerprints(msgspec.Struct, frozen=True, kw_only=True):
    plan: str
    dataset: str | None
    target: str
    scorers: dict[str, str]


def digest(value: object) -> str:
    """A hash of a JSON value or a record that ignores the order of keys."""
    return blake2b(encode_sorted(value), digest_size=12).hexdigest()


def fingerprints(plan: Plan) -> Fingerprints:
    target = digest(plan.target)
    scorers = {name: digest(replace(scorer, description=None)) for name, scorer in plan.scorers.items()}
    dataset = msgspec.structs.replace(plan.dataset, searched=())  # That follows from the rest.
    # The checks themselves are part of the dataset.
    scorers |= {name: digest((scorers[name], each.borrowed)) for name, each in plan.row_checks.items()}
    # Concurrency, timeouts and the like are left out: they change how a run goes, not what it finds.
    rules = (plan.name, plan.params, plan.groups, plan.thresholds, plan.run.repeats)
    return Fingerprints(
        plan=digest((dataset, target, scorers, (*rules, plan.prices) if plan.prices else rules)),
        dataset=plan.dataset.fingerprint,
        target=target,
        scorers=scorers,
    )
