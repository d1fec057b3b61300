"""Parses and digests the user's Python files. Nothing here imports or runs them."""

import ast
import warnings
from collections.abc import Sequence
from hashlib import blake2b, file_digest
from pathlib import Path

from evalspec.compiler.source.python_imports import enclosing_packages, imported_files, imports, package_root
from evalspec.compiler.workspace import MAX_FILE_BYTES, Workspace

_DIGEST_SIZE = 12


class PythonFiles:
    def __init__(self, workspace: Workspace, python_path: Sequence[Path]) -> None:
        self._workspace = workspace
        self.python_path = list(python_path)
        self._trees: dict[Path, ast.Module | SyntaxError] = {}

    @property
    def roots(self) -> list[Path]:
        return [self._workspace.folder, *self.python_path]

    def tree(self, path: Path) -> ast.Module | SyntaxError:
        if path not in self._trees:
            self._trees[path] = parse(path)
        return self._trees[path]

    def code(self, path: Path) -> dict[str, str]:
        """A digest of the file and, for Python, of every local module that it imports, at any depth."""
        digests: dict[Path, str] = {}
        # A link to a Python file runs from where it leads.
        pending = [path, path.resolve()] if path.suffix == ".py" else [path]
        roots = [*self.roots, *(root for each in pending for root in (each.parent, package_root(each)))]
        roots = list(dict.fromkeys(roots))
        while pending:
            file = pending.pop()
            if file in digests:
                continue
            tree = self.tree(file) if file.suffix == ".py" else None
            digests[file] = _digest(file, tree)
            if isinstance(tree, ast.Module):
                pending += [*imported_files(tree, file, roots), *enclosing_packages(file, self.roots)]
        self._workspace.files.update(digests)
        return dict(sorted((self._workspace.relative(file), each) for file, each in digests.items()))


def imported_names(path: Path) -> list[str]:
    """The dotted names that a file imports, local or not."""
    tree = parse(path)
    return [name.lstrip(".") for name in imports(tree)] if isinstance(tree, ast.Module) else []


def parse(path: Path) -> ast.Module | SyntaxError:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            return SyntaxError(f"the file has more than {MAX_FILE_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except SyntaxError as error:
        return error
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))


def _digest(path: Path, tree: ast.Module | SyntaxError | None) -> str:
    digest = blake2b(digest_size=_DIGEST_SIZE)
    if isinstance(tree, ast.Module):
        for node in ast.walk(tree):
            digest.update(_summary(node).encode(errors="backslashreplace"))
    else:
        try:
            with path.open("rb") as stream:
                file_digest(stream, lambda: digest)
        except OSError:
            return "unreadable"
    return digest.hexdigest()


def _summary(node: ast.AST) -> str:
    """A node without its children or position. Empty fields are left out: newer Pythons add them."""

    def shown(value: object) -> object:
        if isinstance(value, list):
            return [shown(each) for each in value]
        return ... if isinstance(value, ast.AST) else hex(value) if type(value) is int else repr(value)

    fields = [(name, shown(value)) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}{fields}"
