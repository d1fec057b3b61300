"""A file that a scorer's code names, and that the base lacks: a list of waivers, say, read if it is there."""

import os
from collections.abc import Iterator
from pathlib import Path

from evalspec.diff.data_files import named_paths
from evalspec.diff.git.repository import Repository
from evalspec.diff.git.snapshot import Snapshot
from evalspec.diff.model import Change
from evalspec.diff.side import Side


def new_data_files(old: Side, new: Side, repository: Repository, snapshot: Snapshot) -> Iterator[Change]:
    """Only whole names count, since a new row may bring its own `gold/NAME.txt`."""
    for name, scorer in new.plan.scorers.items():
        if name not in old.plan.scorers or not old.gates_on(name):
            continue
        # Edited code needs review as it is.
        if scorer.step.code != old.plan.scorers[name].step.code:
            continue
        code = [module.path for module in new.code(scorer.step).values()]
        paths = {Path(os.path.normpath(root / each)) for root, each in named_paths(code, new.folder, new.top)}
        present = [
            path for path in paths - new.files if os.path.isfile(path) and path.is_relative_to(new.top)
        ]
        added = [
            path.relative_to(new.top).as_posix()
            for path in present
            if not snapshot.has(Path(_in_base(path, old, new)).as_posix())
        ]
        # One that git does not track may be the scorer's own cache or log.
        tracked = sorted(repository.tracked(added)) if added else []
        if tracked:
            message = "a file that its code names was added"
            yield new.change("review", ("scorers", name, "function"), name, message, tracked)


def _in_base(path: Path, old: Side, new: Side) -> str:
    """What lies beside a suite moves with it."""
    if path.is_relative_to(new.folder):
        return os.path.relpath(old.folder / path.relative_to(new.folder), old.top)
    return os.path.relpath(path, new.top)
