"""Changes to how a suite runs, and to where it finds its data and code."""

from collections.abc import Iterator

from msgspec import to_builtins

from evalspec.compiler.checks.languages import reads
from evalspec.diff.limits import limits_of
from evalspec.diff.model import Change
from evalspec.diff.side import Side
from evalspec.diff.wording import before_and_after, some

_PACE = ("concurrency", "timeout", "retries", "rate_limit")


def setting_changes(old: Side, new: Side) -> Iterator[Change]:
    if old.plan.run.repeats != new.plan.run.repeats:
        yield _repeats(old, new)
    timed = [name for name in old.plan.scorers if old.gates_on(name) and _reads_latency(old, name)]
    for section in ("run", "orq"):
        before, after = (to_builtins(getattr(side.plan, section)) for side in (old, new))
        for key in before | after:
            if key == "repeats" or before.get(key) == after.get(key):
                continue
            message = f"{key} {before_and_after(before.get(key), after.get(key))}"
            if timed and key in _PACE:
                cause = f"this can change the latency that {some(timed)} reads"
                yield new.change("review", (section, key), section, message, [cause])
            else:
                yield new.change("neutral", (section, key), section, message)
    for model in old.plan.prices | new.plan.prices:
        prices = [to_builtins(side.plan.prices.get(model)) for side in (old, new)]
        if prices[0] != prices[1]:
            cause = "this changes the cost that gates and budgets see"
            yield new.change(
                "review", ("prices", model), "prices", f"{model} {before_and_after(*prices)}", [cause]
            )
    coded = [name for name, each in old.plan.scorers.items() if each.step.code and old.gates_on(name)]
    if coded and old.plan.python_path != new.plan.python_path and _roots(old) != _roots(new):
        message = before_and_after(old.plan.python_path, new.plan.python_path)
        cause = f"{some(coded)} may now import other code"
        yield new.change("review", ("python_path",), "python_path", message, [cause])


def _repeats(old: Side, new: Side) -> Change:
    before, after = old.plan.run.repeats, new.plan.run.repeats
    path, message = ("run", "repeats"), f"repeats {before} → {after}"
    if after < before:
        return new.change("weaker", path, "run", message, ["a flaky agent has fewer chances to fail"])
    eased = [
        f"the {each.metric} of {each.scorer}"
        for each in limits_of(old, old.gates)
        if not each.binds_every_score
        and (each.one_score_can_meet or each.metric.startswith(("worst_row", "pass@")))
    ]
    if eased:
        return new.change("review", path, "run", message, [f"more tries can help {some(eased)}"])
    return new.change("stricter", path, "run", message)


def _reads_latency(side: Side, scorer: str) -> bool:
    return bool(reads(side.root["scorers"][scorer]) & {("output",), ("output", "latency")})


def _roots(side: Side) -> list[str]:
    roots = [(side.folder / each).resolve() for each in side.plan.python_path]
    return [str(root.relative_to(side.top) if root.is_relative_to(side.top) else root) for root in roots]
