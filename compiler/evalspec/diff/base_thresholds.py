"""The thresholds that a suite has at the base of a branch."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evalspec.compiler.pipeline import check_declared
from evalspec.compiler.workspace import settled
from evalspec.diff.git.repository import Repository
from evalspec.diff.git.snapshot import Snapshot
from evalspec.errors import EvalspecError
from evalspec.plan import Threshold


def base_thresholds(
    ref: str, suite: Path, params: Mapping[str, Any], variant: str | None = None
) -> tuple[Threshold, ...] | None:
    """None if they cannot be told. A suite or a variant that the base lacks has no thresholds."""
    try:
        repository = Repository()
        name = settled(suite).relative_to(repository.top).as_posix()
        commit = repository.merge_base(ref)
    except (EvalspecError, ValueError):
        return None
    with TemporaryDirectory(prefix="evalspec-base-") as scratch:
        snapshot = Snapshot(repository, commit, Path(scratch).resolve())
        snapshot.fetch([name])
        if not (snapshot.top / name).exists():
            return ()
        base = snapshot.compile(name, lambda path: check_declared(path, params), None)
        if base.plan is None:
            return None
        plans = [each.plan for each in base.variants.values() if each.plan] or [base.plan]
        return next((plan.thresholds for plan in plans if plan.variant == variant), ())
