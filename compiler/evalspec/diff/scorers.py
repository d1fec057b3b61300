"""Scorers that came, went or were renamed, and what that does to `all_scorers`."""

from collections.abc import Iterator, Mapping

from evalspec.diff.limits import limits_of
from evalspec.diff.model import Change, Effect
from evalspec.diff.scorer_edits import Definition, edits, reason_of
from evalspec.diff.side import Side
from evalspec.plan import ALL_SCORERS


def renamed_scorers(old: Side, new: Side) -> dict[str, str]:
    """The new names of the scorers that differ in nothing else."""
    come = [Definition(new, name) for name in new.plan.scorers if name not in old.plan.scorers]
    renamed = {}
    for before in (Definition(old, name) for name in old.plan.scorers if name not in new.plan.scorers):
        if twin := next((each for each in come if not any(edits(before, each))), None):
            come.remove(twin)
            renamed[before.name] = twin.name
    return renamed


def scorer_changes(old: Side, new: Side, renamed: Mapping[str, str]) -> Iterator[Change]:
    for name in old.plan.scorers:
        if name in new.plan.scorers:
            yield from edits(Definition(old, name), Definition(new, name))
        elif name in renamed:
            yield _renaming(old, new, name, renamed[name])
        else:
            yield _removal(old, new, name)
    for name in new.plan.scorers:
        if name not in old.plan.scorers and name not in renamed.values():
            yield _arrival(old, new, name, "scorer added")
        elif name in old.plan.scorers and new.is_boolean(name) and not old.is_boolean(name):
            yield _arrival(old, new, name, "now gives a boolean")


def _renaming(old: Side, new: Side, name: str, new_name: str) -> Change:
    # A baseline that shares no scorer is refused, which takes a max_drop on `all_scorers` with it.
    watched = (name, ALL_SCORERS) if old.plan.scorers.keys().isdisjoint(new.plan.scorers) else (name,)
    if any(each.scorer in watched and each.max_drop is not None for each in old.gates):
        cause = "the baseline knows only the old name, so max_drop is not checked against it"
        return new.change("review", ("scorers", new_name), name, f"renamed to {new_name}", [cause])
    return new.change("neutral", ("scorers", new_name), name, f"renamed to {new_name}")


def _removal(old: Side, new: Side, name: str) -> Change:
    gates = old.gates_on(name)
    if own := [each for each in gates if each.scorer == name]:
        detail = f"its threshold{'s go' if own[1:] else ' goes'} with it"
    else:
        detail = f"{ALL_SCORERS} no longer includes it" if gates else "it was reported, and gated nothing"
    effect: Effect = "weaker" if gates else "review"
    return new.change(effect, ("scorers",), name, "scorer removed", [detail], reason_of(gates))


def _arrival(old: Side, new: Side, name: str, message: str) -> Change:
    path, gates = ("scorers", name), [each for each in old.gates if each.scorer == ALL_SCORERS]
    if not gates or not new.is_boolean(name):
        return new.change("neutral", path, name, message)
    limits = list(limits_of(old, gates))
    judged_all = any(each.returns == "boolean" and not each.when for each in old.plan.scorers.values())
    if any(each.bound == "max" or each.metric == "kappa" for each in limits):
        cause = f"{ALL_SCORERS} is true for fewer rows, which can help its max or kappa"
    elif not judged_all and not all(each.binds_every_score for each in limits):
        cause = f"{ALL_SCORERS} may now count rows that every other boolean scorer skips"
    else:
        return new.change("stricter", path, name, message, [f"{ALL_SCORERS} now includes it"])
    return new.change("review", path, name, message, [cause], reason_of(gates))
