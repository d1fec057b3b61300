"""What a Python scorer rests on: its modules, and the data files that they name."""

import ast
import os
import re
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from evalspec.compiler.python_files import parse

_PATH = re.compile(r"\.{0,2}/?\w[\w./ -]{0,200}")
_WORD = re.compile(r"\w+")
_INTROSPECTION = {"globals", "locals", "vars", "dir", "getattr", "getmembers", "__dict__", "eval", "exec"}


def named_paths(code: list[Path], folder: Path, top: Path) -> Iterator[tuple[str, Path]]:
    """Each string in the code that could be a relative path, with each place where that could be."""
    for file in code:
        strings = [each.value for each in ast.walk(_tree(file)) if isinstance(each, ast.Constant)]
        names = {each for each in strings if type(each) is str and _PATH.fullmatch(each) and each[0] != "/"}
        for root in {file.parent, file.parent.parent, folder, top}:
            below = [f"{name}/" for name in names if os.path.isdir(root / name)]
            for name in (start + name for start in ("", *below) for name in names):
                if _is_within(path := Path(os.path.normpath(root / name)), folder, top):
                    yield name, path


def data_files(code: list[Path], folder: Path, top: Path) -> dict[str, set[bytes]]:
    found: dict[str, set[bytes]] = {}
    for name, path in named_paths(code, folder, top):
        if os.path.isfile(path) and _is_within(path.resolve(), folder, top):
            found.setdefault(name, set()).add(blake2b(path.read_bytes().replace(b"\r\n", b"\n")).digest())
    return found


def only_gains_unused(old: Path, new: Path, old_code: list[Path]) -> bool:
    """Whether a module differs only by functions and imports whose names none of the old code has."""
    words = {word for file in old_code for word in _WORD.findall(ast.unparse(_tree(file)))}
    before = _tree(old).body
    if not before or words & _INTROSPECTION:
        return False
    kept = [each for each in _tree(new).body if not _is_unused(each, words)]
    return [*map(ast.dump, before)] == [*map(ast.dump, kept)]


def _is_unused(node: ast.stmt, words: set[str]) -> bool:
    match node:
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            names = [each.asname or each.name.partition(".")[0] for each in aliases]
            is_inert = getattr(node, "module", None) != "__future__"
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            names = [node.name]
            header = [each for part in (node.args, node.returns) if part for each in ast.walk(part)]
            runs = any(isinstance(each, ast.Call | ast.NamedExpr) for each in header)
            is_inert = not (runs or node.decorator_list)
        case _:
            return False
    return is_inert and not any(name in words or name.startswith(("__", "*")) for name in names)


def _tree(file: Path) -> ast.Module:
    tree = parse(file) if file.suffix == ".py" else None
    return tree if isinstance(tree, ast.Module) else ast.Module([], [])


def _is_within(path: Path, *folders: Path) -> bool:
    return any(map(path.is_relative_to, folders))
