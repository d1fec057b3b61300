"""Two compiled suites to their changes."""

from collections.abc import Iterator

from msgspec import to_builtins

from evalspec.compiler.kinds import rules_of
from evalspec.compiler.source.nodes import display_path
from evalspec.diff.model import EFFECTS, Change, SuiteDiff
from evalspec.diff.rebinding import patch_changes
from evalspec.diff.row_checks import check_changes
from evalspec.diff.rows import row_changes
from evalspec.diff.scorers import renamed_scorers, scorer_changes
from evalspec.diff.settings import setting_changes
from evalspec.diff.side import Side
from evalspec.diff.state import state_changes
from evalspec.diff.target import target_changes
from evalspec.diff.thresholds import threshold_changes
from evalspec.diff.wording import before_and_after, some
from evalspec.plan import digest


def compare_suites(old: Side, new: Side, *more: Change) -> SuiteDiff:
    renamed = renamed_scorers(old, new)
    changes = [
        *more,
        *threshold_changes(old, new, renamed),
        *scorer_changes(old, new, renamed),
        *check_changes(old, new, renamed),
        *patch_changes(old, new),
        *_dataset_changes(old, new),
        *target_changes(old, new),
        *state_changes(old, new),
        *setting_changes(old, new),
    ]
    if old.outside != new.outside:
        lines = [f"no longer: {display_path(each)}" for each in sorted(old.outside - new.outside)]
        lines += [f"now: {display_path(each)}" for each in sorted(new.outside - old.outside)]
        message = "reads other files outside the repository"
        changes.append(new.change("review", ("evalspec",), "suite", message, lines))
    if old.plan.name != new.plan.name:
        changes.append(new.change("neutral", ("name",), "suite", f"renamed from {old.plan.name}"))
    return suite_diff(new, *changes)


def suite_diff(new: Side, *changes: Change) -> SuiteDiff:
    return SuiteDiff(
        name=new.plan.name,
        file=display_path(new.folder / new.plan.file),
        changes=sorted(changes, key=lambda each: EFFECTS.index(each.effect)),
        not_checked=list(_not_checked(new)),
    )


def _dataset_changes(old: Side, new: Side) -> Iterator[Change]:
    before, after = old.plan.dataset, new.plan.dataset
    if before.row_count is None or after.row_count is None:
        # The rows are out of sight, so only naming and reading them in the same way is safe.
        was, now = (
            to_builtins(each)
            | each.options
            | {"options": None, "reads": None, "searched": None, "files": bool(each.files)}
            for each in (before, after)
        )
        keys = ["type"] if before.type != after.type else was | now
        lines = [
            f"{key}: {before_and_after(was.get(key), now.get(key))}"
            for key in keys
            if digest(was.get(key)) != digest(now.get(key))
        ]
        if lines:
            yield new.change("review", ("dataset",), "dataset", "the remote dataset changed", lines)
        elif before.files:
            yield from row_changes(old, new)
    elif (before.fingerprint, before.id, before.trial) != (after.fingerprint, after.id, after.trial):
        yield from row_changes(old, new)


def _not_checked(side: Side) -> Iterator[str]:
    if side.outside:
        yield f"what lies outside the repository: {some([each.name for each in sorted(side.outside)])}"
    if side.plan.dataset.row_count is None:
        yield "the dataset's rows, which live on orq.ai"
    for name, scorer in side.plan.scorers.items():
        step = scorer.step
        service = rules_of(side.root["scorers"][name]).service
        if service:
            yield f"the judge of {name}, which lives on {service}"
        elif step.code:
            yield f"installed packages, and files with computed names, that the code of {name} uses"
        elif "function" in step.options:
            yield f"the code of {name}, which is in an installed package"
