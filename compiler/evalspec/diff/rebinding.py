"""Scorers share a process, so new code in one can change another. This finds the plain ways to do so."""

import ast
from collections.abc import Iterator
from pathlib import Path

from evalspec.compiler.source.nodes import display_path
from evalspec.diff.code import identifiers, tree
from evalspec.diff.model import Change
from evalspec.diff.side import Side
from evalspec.diff.wording import some
from evalspec.plan import Step

_PATCHERS = {"setattr", "delattr", "patch", "exec", "globals", "putenv"}
_MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "update"}


def patch_changes(old: Side, new: Side) -> Iterator[Change]:
    gated = [name for name in old.plan.scorers if old.gates_on(name)]
    before, after = (_files(side, *(each.step for each in side.plan.scorers.values())) for side in (old, new))
    words = set(identifiers(map(tree, _files(old, *(old.plan.scorers[name].step for name in gated)))))
    kept = _files(new, *(each.step for name, each in new.plan.scorers.items() if name in gated))
    known = {ast.dump(node) for file in before for node in _writes(file, words)}
    for file in sorted(after - (_files(new, new.plan.target) - kept)):
        found = _writes(file, words if file in kept else set())
        if nodes := [node for node in found if ast.dump(node) not in known]:
            yield Change(
                effect="review",
                subject="scorers",
                message="new code changes what other scorers may use",
                details=(some([ast.unparse(node) for node in nodes]),),
                file=display_path(file),
                line=min(node.lineno for node in nodes),
            )


def _files(side: Side, *steps: Step) -> set[Path]:
    return {module.path for step in steps for module in side.code(step).values()}


def _writes(file: Path, words: set[str]) -> Iterator[ast.expr | ast.stmt]:
    """What changes an imported thing, or one of the module's globals that is among `words`."""
    module = tree(file)
    nodes = list(ast.walk(module))
    imported = {each.asname or each.name.partition(".")[0] for each in nodes if isinstance(each, ast.alias)}
    libraries = set(identifiers(each for each in nodes if isinstance(each, ast.Import)))
    shared = imported | {"__import__", "__builtins__"} | (words & set(_globals(module)))
    for node in nodes:
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                is_write = _root(node) in shared
            case ast.Global(names=names):
                is_write = not words.isdisjoint(names)
            case ast.Call(func=ast.Name(id=name)):
                is_write = name in _PATCHERS
            case ast.Call(func=ast.Attribute(value=owner, attr=name)):
                # `numpy.append` is a function, and many modules begin by extending `sys.path`.
                mutates = name in _MUTATORS and _root(owner) in shared
                is_write = name in _PATCHERS or (
                    mutates and ast.unparse(owner) not in {*libraries, "sys.path"}
                )
            case _:
                continue
        if is_write:
            yield node


def _globals(module: ast.Module) -> Iterator[str]:
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        else:
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            yield from (each.id for each in names if isinstance(each.ctx, ast.Store))


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None
