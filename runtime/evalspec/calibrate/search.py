"""Shares the risk of a false alarm among the thresholds, and finds what evidence is lacking."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from evalspec.calibrate.catching import catch_chance
from evalspec.calibrate.evidence import Evidence
from evalspec.calibrate.forecasts import Stance
from evalspec.calibrate.limits import Limit, any_of, is_all_or_nothing, keys_of
from evalspec.calibrate.metrics import TooFewRepeatsError
from evalspec.calibrate.model import RISK, Calibration, Suggestion
from evalspec.errors import EvalspecError
from evalspec.plan import Fingerprints, Threshold
from evalspec.results import Report, Rules

# Rows that never failed still can. The exact bound for a count allows for one event more than was seen.
_CAUTIOUS = Stance(unseen=1)
# With three runs' worth of scores, margins are within 16% of those that perfect knowledge would give.
_ENOUGH_RUNS = 3
_MORE_RUNS = (2, 3, 5, 10, 20, 30, 50, 100)

Limits = dict[Threshold, list[Limit]]


def calibrate(
    rules: Rules,
    good: Sequence[Report],
    bad: Sequence[Report] = (),
    *,
    today: Fingerprints | None = None,
    loosen_all: bool = False,
) -> Calibration:
    """`good` are runs of a version that should pass. With `today`, the runs must have today's scorers."""
    if not good:
        raise EvalspecError("calibrating takes at least one report of a good version.")
    evidence = Evidence(rules, good, "good", today)
    for threshold in rules.thresholds:
        if threshold.level == "error" and evidence.lacks_numbers(threshold):
            raise EvalspecError(
                f"in a good report, the agent did not produce a number for {threshold.scorer}, which misses "
                "any threshold. Mend the agent, or give the scorer a `cutoff`."
            )
    limits = _limits(evidence, _CAUTIOUS)
    decisive = [] if loosen_all else [each for each in rules.thresholds if each.level == "error"]
    kept = {each for each in decisive if is_all_or_nothing(each, rules)}
    calibrated = _strictest(limits, kept)
    suggested = calibrated | {each: each for each in kept}
    suggestions = [
        Suggestion(
            today=each,
            chance=_chance(limits[each], each) if each in limits else None,
            suggested=suggested.get(each) or replace(each, level="warn"),
            supported=each in suggested or each.level == "warn",
            kept=each in kept,
        )
        for each in rules.thresholds
    ]
    calibration = Calibration(
        rows=evidence.rows,
        runs=len(good),
        repeats=evidence.repeats,
        repeats_needed=_repeats_needed(evidence, suggestions),
        chance=_chance_today(limits),
        suggested_chance=any_of(
            _chance(own, suggested[old]) for old, own in limits.items() if old in suggested
        ),
        calibrated_chance=any_of(_chance(limits[old], new) for old, new in calibrated.items()),
        catch_chance=None,
        suggested_catch_chance=None,
        suggestions=suggestions,
        notes=list(_notes(good, today)),
    )
    if bad:
        against = Evidence(rules, bad, "bad", today)
        calibration.catch_chance = catch_chance(rules.thresholds, evidence, against)
        calibration.suggested_catch_chance = catch_chance(calibration.thresholds, evidence, against)
    return calibration


def _limits(evidence: Evidence, stance: Stance) -> Limits:
    """Of the thresholds that can fail a run, and that the evidence can speak to."""
    limits = {}
    for threshold in evidence.rules.thresholds:
        if threshold.level == "error":
            try:
                limits[threshold] = [Limit(evidence, threshold, key, stance) for key in keys_of(threshold)]
            except TooFewRepeatsError:
                continue
    return limits


def _chance(limits: list[Limit], threshold: Threshold) -> float:
    return any_of(limit.chance(getattr(threshold, limit.key)) for limit in limits)


def _chance_today(limits: Limits) -> float:
    return any_of(_chance(own, threshold) for threshold, own in limits.items())


def _at_risk(limits: Limits, risk: float) -> dict[Threshold, Threshold]:
    found = {old: {limit.key: limit.strictest(risk) for limit in own} for old, own in limits.items()}
    return {old: replace(old, **values) for old, values in found.items() if None not in values.values()}


def _strictest(limits: Limits, kept: set[Threshold]) -> dict[Threshold, Threshold]:
    """Every limit that is not kept may take the same risk: the most that keeps them together under RISK."""
    limits = {threshold: own for threshold, own in limits.items() if threshold not in kept}
    safe, risky = RISK / (sum(map(len, limits.values())) or 1), RISK
    best = _at_risk(limits, safe)
    for _ in range(8):
        middle = (safe * risky) ** 0.5
        tried = _at_risk(limits, middle)
        if any_of(_chance(limits[old], new) for old, new in tried.items()) < RISK:
            safe, best = middle, tried
        else:
            risky = middle
    return best


def _repeats_needed(evidence: Evidence, suggestions: list[Suggestion]) -> int | None:
    """The fewest that would clear today's thresholds if the rates held, else that would support them all."""
    enough = _ENOUGH_RUNS * evidence.rules.repeats
    unsupported = {each.today for each in suggestions if not each.supported}
    kept = {each.today for each in suggestions if each.kept}
    if any(each.chance is None for each in suggestions if not each.supported):
        return enough
    if unsupported or any_of(each.chance or 0 for each in suggestions) >= RISK:
        repeats = _fewest_repeats(evidence, lambda limits: _chance_today(limits) < RISK)
        if unsupported and not repeats:
            repeats = _fewest_repeats(evidence, lambda limits: unsupported <= _strictest(limits, kept).keys())
        if repeats or unsupported:
            return repeats and max(repeats, enough)
    return enough if evidence.passes < enough else None


def _fewest_repeats(evidence: Evidence, suffice: Callable[[Limits], bool]) -> int | None:
    def would_do(repeats: int) -> bool:
        return suffice(_limits(evidence, _CAUTIOUS._replace(boost=repeats / evidence.passes)))

    candidates = (runs * evidence.rules.repeats for runs in _MORE_RUNS)
    more = [repeats for repeats in candidates if repeats > evidence.passes]
    if not more or not would_do(more[-1]):
        return None
    return more[bisect_left(more, True, hi=len(more) - 1, key=would_do)]


def _notes(good: Sequence[Report], today: Fingerprints | None) -> Iterator[str]:
    datasets = {each.fingerprints.dataset for each in good} | {today and today.dataset}
    if len(datasets - {None}) > 1:
        yield "the dataset has changed since some of these runs; the chances are for the rows that they had"
    if len({each.fingerprints.target for each in good}) > 1:
        yield "the good runs had different targets; their differences count as noise"
