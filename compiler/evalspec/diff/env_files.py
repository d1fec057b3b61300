"""A committed `.env` file can point a judge or a dataset elsewhere. Nothing in one is ever shown."""

import os
from collections.abc import Iterator
from pathlib import Path

from evalspec.compiler.source.nodes import display_path
from evalspec.diff.data_files import content_digest
from evalspec.diff.git.repository import Repository
from evalspec.diff.git.snapshot import Snapshot
from evalspec.diff.model import Change
from evalspec.diff.side import Side
from evalspec.diff.wording import some


def env_changes(old: Side, new: Side, repository: Repository, snapshot: Snapshot) -> Iterator[Change]:
    readers = list(_readers(old))
    if not readers:
        return
    here = Path.cwd().relative_to(repository.top)
    before, after = (
        [
            (folder / ".env").as_posix()
            for folder in (Path(os.path.relpath(side.folder, side.top)), here, Path())
        ]
        for side in (old, new)
    )
    snapshot.fetch(before)
    # One that git does not track holds somebody's own keys, and is no part of the change.
    tracked = repository.tracked(after)
    for was, now in dict.fromkeys(zip(before, after, strict=True)):
        earlier = _content(old, was) if snapshot.has(was) else None
        current = _content(new, now) if now in tracked else None
        if earlier != current:
            how = "removed" if current is None else "added" if earlier is None else "edited"
            yield Change(
                effect="review",
                subject=".env",
                message=f"the committed file is {how}",
                details=(f"its variables reach {some(readers)}",),
                file=display_path(new.top / now),
            )


def _readers(side: Side) -> Iterator[str]:
    for name, scorer in side.plan.scorers.items():
        if side.gates_on(name) and (
            scorer.step.calls or scorer.step.env or "function" in scorer.step.options
        ):
            yield name
    if side.plan.dataset.row_count is None:
        yield "the dataset"
    if "user" in side.plan.target.options:
        yield "the simulated user"


def _content(side: Side, name: str) -> bytes | str | None:
    path = side.top / name
    return content_digest(path, side.top) or (os.readlink(path) if path.is_symlink() else None)
