"""The thresholds that a suite has at the base of a branch."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evalspec.compiler import Compilation, check_suite
from evalspec.compiler.workspace import settled
from evalspec.diff.git.repository import Repository
from evalspec.diff.git.snapshot import Snapshot
from evalspec.errors import EvalspecError
from evalspec.plan import Threshold


def base_thresholds(ref: str, suite: Path, params: Mapping[str, Any]) -> tuple[Threshold, ...] | None:
    """None if they cannot be told. A suite that the base lacks has no thresholds."""

    def check(path: Path) -> Compilation:
        declared = check_suite(path, {}).root.section("params")
        return check_suite(path, {name: value for name, value in params.items() if name in declared})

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
        plan = snapshot.compile(name, check, None).plan
        return plan.thresholds if plan else None
