"""The data files that a scorer's code names, in whole or in part."""

import ast
import glob
import os
import re
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from evalspec.compiler.source.javascript_files import is_javascript, strings_in
from evalspec.diff.code import tree

_PATH = re.compile(r"\.{0,2}/?\w[\w./ -]{0,200}")
# A computed name must show a folder or a suffix, or any formatted message would match files.
_PATTERN = re.compile(r"(?=.*\*)(?=.*(\w/|\.\w+$))[\w./* -]{1,200}")
_BLANK = re.compile(r"\{[^{}]*\}|%[sd]")
_JOINS = ("join", "joinpath", "Path", "glob", "rglob")
_LISTINGS = ("iterdir", "listdir", "scandir")


def named_paths(code: list[Path], folder: Path, top: Path) -> Iterator[tuple[Path, str]]:
    """Each relative path in the code, with `*` for a computed part, and each folder that it may start in."""
    for file in code:
        module = tree(file)
        strings = [each.value for each in ast.walk(module) if isinstance(each, ast.Constant)]
        strings += strings_in(file) if is_javascript(file) else []
        names = {each for each in strings if type(each) is str and _PATH.fullmatch(each) and each[0] != "/"}
        patterns = set(_patterns(module))
        if is_javascript(file):
            patterns = set(filter(_PATTERN.fullmatch, (each.lstrip("*/") for each in strings_in(file))))
        for root in {file.parent, file.parent.parent, folder, top}:
            below = [f"{name}/" for name in names if os.path.isdir(root / name)]
            found = [start + name for start in ("", *below) for name in names]
            # Far from the module, `*.md` would be every document.
            found += [each for each in patterns if root == file.parent or "/" in each]
            for name in found:
                if _is_within(Path(os.path.normpath(root / name)), folder, top):
                    yield root, name


def data_files(code: list[Path], folder: Path, top: Path, own: frozenset[Path]) -> dict[str, set[bytes]]:
    """A pattern does not stand for the suite's `own` files, which are compared for what they are."""
    found: dict[str, set[bytes]] = {}
    for root, named in named_paths(code, folder, top):
        for name in glob.glob(named, root_dir=root):
            path = Path(os.path.normpath(root / name))
            content = content_digest(path, folder, top) if name == named or path not in own else None
            if content:
                found.setdefault(name, set()).add(content)
    return found


def content_digest(path: Path, *folders: Path) -> bytes | None:
    if not (os.path.isfile(path) and _is_within(path.resolve(), *folders)):
        return None
    return blake2b(path.read_bytes().replace(b"\r\n", b"\n")).digest()


def _patterns(module: ast.Module) -> Iterator[str]:
    known: dict[str, str] = {}
    spelt: dict[ast.AST, str] = {}
    parts: set[ast.AST] = set()

    def spell(node: ast.AST, joint: str, pieces: list[ast.expr], end: str = "") -> None:
        parts.update(pieces)
        texts = [spelt.get(each) or known.get(getattr(each, "id", ""), "*") for each in pieces]
        spelt[node] = re.sub(r"\*+", "*", joint.join(texts) + end)[:200]

    for node in _inside_out(module):
        match node:
            case ast.Constant(value=str(text)):
                spelt[node] = _BLANK.sub("*", text)
            case ast.JoinedStr(values=pieces):
                spell(node, "", pieces)
            case ast.FormattedValue(value=value):
                spell(node, "", [value])
            case ast.BinOp(op=ast.Div() | ast.Add()):
                spell(node, "/" if isinstance(node.op, ast.Div) else "", [node.left, node.right])
            case ast.BinOp(op=ast.Mod(), left=form) | ast.Call(func=ast.Attribute(attr="format", value=form)):
                spell(node, "", [form])
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _JOINS + _LISTINGS:
                start = [node.func.value] if isinstance(node.func, ast.Attribute) else []
                spell(node, "/", [*start, *node.args], "/*" * (name in _LISTINGS))
            case ast.Assign(targets=[ast.Name(id=name)]) if node.value in spelt:
                known[name] = spelt[node.value]
    # What is computed at the start, such as the module's folder, is one of the roots.
    texts = (re.sub(r"^(\*?/)+", "", text) for node, text in spelt.items() if node not in parts)
    return filter(_PATTERN.fullmatch, texts)


def _inside_out(module: ast.Module) -> list[ast.AST]:
    """In the order of the source, with each node after its parts."""
    found: list[ast.AST] = []
    pending: list[ast.AST] = [module]
    while pending:
        found.append(pending.pop())
        pending += ast.iter_child_nodes(found[-1])
    return found[::-1]


def _is_within(path: Path, *folders: Path) -> bool:
    return any(map(path.is_relative_to, folders))
