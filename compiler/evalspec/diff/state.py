"""`setup` makes the agent's world and `teardown` reads it, so their code belongs to the gate."""

from collections.abc import Iterator

from evalspec.diff.data_files import data_files
from evalspec.diff.model import Change
from evalspec.diff.scorer_edits import edited_modules
from evalspec.diff.side import Module, Side
from evalspec.plan import Step


def state_changes(old: Side, new: Side) -> Iterator[Change]:
    before, after = _modules(old), _modules(new)
    if not before or not after:
        return
    key = ("target", "setup" if "setup" in new.plan.target.options else "teardown")
    edited = edited_modules(before, after)
    if edited:
        message = "the code of `setup` or `teardown` was edited"
        yield new.change("review", key, "target", message, [f"in {name}" for name in edited])
        return
    was = data_files([each.path for each in before.values()], old.folder, old.top, old.files)
    now = data_files([each.path for each in after.values()], new.folder, new.top, new.files)
    if names := sorted(name for name in was if now.get(name) != was[name]):
        yield new.change("review", key, "target", "a file that `setup` or `teardown` names changed", names)


def _modules(side: Side) -> dict[str, Module]:
    target = side.plan.target
    return side.code(Step(type=target.type, code={name: target.code[name] for name in target.state_code}))
