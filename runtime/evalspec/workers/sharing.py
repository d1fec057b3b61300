"""What a suite's Python files may share, as far as their source tells. In doubt, they share."""

import ast
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_MUTATORS = frozenset(
    ("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "put", "remove")
) | {"popleft", "setdefault", "update"}
_SELF_CONTAINED = frozenset(
    ("__future__", "collections", "dataclasses", "datetime", "decimal", "difflib", "enum", "fractions")
) | {
    "functools",
    "itertools",
    "json",
    "math",
    "operator",
    "re",
    "statistics",
    "string",
    "typing",
    "unicodedata",
}


def imported_packages(files: Iterable[Path]) -> set[str]:
    """The top-level names that the files import."""
    names = set()
    for tree in _trees(files):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


def reaches_outside(files: Collection[Path]) -> bool:
    """Whether the code can see more than its arguments and its own files: a database, a log, a variable."""
    own = {part.removesuffix(".py") for file in files for part in file.parts}
    if imported_packages(files) - own - _SELF_CONTAINED:
        return True
    names = (node.id for tree in _trees(files) for node in ast.walk(tree) if isinstance(node, ast.Name))
    return not {"open", "__import__", "eval", "exec"}.isdisjoint(names)


def keeps_state(files: Iterable[Path]) -> bool:
    """Whether a function changes something that outlives its call, as a check for repeated answers does."""
    for tree in _trees(files):
        for function in ast.walk(tree):
            if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                nodes = list(ast.walk(function))
                if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
                    return True
                if set(map(_changed_name, nodes)) - _own_names(function, nodes) - {None}:
                    return True
    return False


def _own_names(
    function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, nodes: list[ast.AST]
) -> set[str]:
    """Neither `self` nor a parameter's default is new for each call."""
    parameters = [each.arg for each in function.args.args]
    given = parameters[: len(parameters) - len(function.args.defaults)]
    assigned = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    lasting = set() if getattr(function, "name", "") == "__init__" else {"self", "cls"}
    return {*given, *assigned} - lasting


def _changed_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        changed = node.value
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _MUTATORS:
        changed = node.func.value
    else:
        return None
    while isinstance(changed, ast.Attribute | ast.Subscript):
        changed = changed.value
    return changed.id if isinstance(changed, ast.Name) else None


def _trees(files: Iterable[Path]) -> Iterator[ast.Module]:
    for file in files:
        # The worker's interpreter may know newer syntax, and reports a file that it cannot read.
        with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if file.suffix == ".py":
                yield ast.parse(file.read_bytes())
