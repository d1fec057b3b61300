"""Joins the shards of one run, and gives the verdict that none of them could."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.gates import Tally, check_baseline
from evalspec.results import ErrorEntry, Report, Reuse, StoredRows, total_usage
from evalspec.runtime.budget import usage_by_spender


def merge(shards: Mapping[str, Report], baseline: Report | None = None, *, waive: bool = False) -> Report:
    """`shards` are keyed by the names that messages should use for them."""
    _check_complete(shards)
    reports = list(shards.values())
    first = reports[0]
    check_baseline(baseline, first.rules, waive=waive)
    tally = Tally(first.rules, baseline, waive=waive)
    places = []
    for number, report in enumerate(reports):
        for index, result in enumerate(report.rows):
            tally.add(result)
            places.append((result.position, number, index))
    places.sort()
    errors = [
        ErrorEntry(None, None, f"{name}: {each.stopped}") for name, each in shards.items() if each.stopped
    ]
    if not errors:
        _check_rows(first, [position for position, _, _ in places])
    judgement = tally.judge(partial=first.partial, errors=errors)
    reused = [report.reused for report in reports if report.reused]
    return replace(
        first,
        verdict=judgement.verdict,
        gates=judgement.gates,
        errors=judgement.errors,
        summaries=judgement.summaries,
        uncalled_tools=judgement.uncalled_tools,
        shard=None,
        stopped=errors[0].message if errors else None,
        stoppage=None,
        started=min(report.started for report in reports),
        ended=max(report.ended for report in reports),
        target_calls=sum(report.target_calls for report in reports),
        judge_calls=sum(report.judge_calls for report in reports),
        usage=total_usage(report.usage for report in reports),
        usage_by=usage_by_spender(report.usage_by for report in reports),
        not_reused=dict(sum((Counter(report.not_reused) for report in reports), Counter[str]())),
        notes=tuple(dict.fromkeys(note for report in reports for note in report.notes)),
        reused=_total_reuse(reused) if reused else None,
        rows=StoredRows.gather([report.rows for report in reports], [place[1:] for place in places]),
    )


def _check_complete(shards: Mapping[str, Report]) -> None:
    (first_name, first), *_ = shards.items()
    names: dict[int, str] = {}
    for name, report in shards.items():
        if report.shard is None or first.shard is None:
            raise EvalspecError(f"{name} is not a shard. Give the reports of `evalspec run --shard I/N`.")
        if difference := _difference(first, report):
            raise EvalspecError(
                f"{first_name} and {name} are from different plans: they differ in {difference}. "
                "Run every shard on the same commit with the same options."
            )
        if (twin := names.setdefault(report.shard.index, name)) != name:
            raise EvalspecError(
                f"{twin} and {name} are both shard {report.shard.index}. Give each shard once."
            )
    assert first.shard is not None
    if missing := [
        f"{index}/{first.shard.count}" for index in range(1, first.shard.count + 1) if index not in names
    ]:
        raise EvalspecError(f"no report for shard {', '.join(missing)}. Give the reports of all shards.")


def _difference(one: Report, other: Report) -> str | None:
    def traits(report: Report) -> dict[str, object]:
        return {
            "the number of shards": report.shard and report.shard.count,
            "params": report.params,
            "the dataset": report.fingerprints.dataset,
            "the target": report.fingerprints.target,
            "scorers": report.fingerprints.scorers,
            "--where or --limit": report.selection,
            "thresholds, groups or repeats": report.fingerprints.plan,
        }

    return next((trait for trait, value in traits(one).items() if value != traits(other)[trait]), None)


def _check_rows(report: Report, positions: list[int]) -> None:
    due = len(positions) if report.partial else report.dataset.rows * report.rules.repeats
    if not len(positions) == len(set(positions)) == due:
        raise EvalspecError(
            f"the shards hold {len(positions)} results, {len(set(positions))} of them different, where {due} "
            "are due. Give the reports as `evalspec run` wrote them."
        )


def _total_reuse(parts: list[Reuse]) -> Reuse:
    return Reuse(
        outputs=sum(part.outputs for part in parts),
        scores=sum(part.scores for part in parts),
        oldest=min(part.oldest for part in parts),
    )
