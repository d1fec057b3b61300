"""Finds and reads the user's Python files. Nothing here imports or runs them."""

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

from evalspec.compiler.workspace import MAX_FILE_BYTES, Workspace, settled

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
            self._trees[path] = _parse(path)
        return self._trees[path]

    def code(self, path: Path) -> dict[str, str]:
        """A digest of the file and, for Python, of every local module that it imports, at any depth."""
        digests: dict[Path, str] = {}
        roots = [*self.roots, path.parent, _package_root(path)]
        pending = [path]
        while pending:
            if (file := pending.pop()) in digests:
                continue
            tree = self.tree(file) if file.suffix == ".py" else None
            digests[file] = _digest(file, tree)
            if isinstance(tree, ast.Module):
                pending += _imported_files(tree, file, roots)
                pending += filter(os.path.isfile, [file.parent / "__init__.py", *_outer_package(file)])
        self._workspace.files.update(digests)
        return dict(sorted((self._workspace.relative(file), each) for file, each in digests.items()))


def find_module(name: str, roots: Sequence[Path]) -> Path | None:
    for root in roots:
        base = root.joinpath(*name.split("."))
        for file in (base / "__init__.py", Path(f"{base}.py")):
            if os.path.isfile(file):
                return settled(file)
    return None


def imported_names(path: Path) -> list[str]:
    """The dotted names that a file imports, local or not."""
    tree = _parse(path)
    return [name for name, _ in _imports(tree)] if isinstance(tree, ast.Module) else []


def _parse(path: Path) -> ast.Module | SyntaxError:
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
    try:
        if isinstance(tree, ast.Module):
            for node in ast.walk(tree):
                digest.update(_summary(node).encode(errors="backslashreplace"))
        else:
            with path.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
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


def _imported_files(tree: ast.Module, file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    for name, level in _imports(tree):
        bases = file.parents[level - 1 : level] if level else roots
        parts = name.split(".")
        for length in range(1, len(parts) + 1):
            # Which root wins depends on the order of loading, so the module counts in each that has it.
            yield from filter(None, (find_module(".".join(parts[:length]), [base]) for base in bases))


def _imports(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from ((alias.name, 0) for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                yield from ((f"{module}.{each.name}" if module else each.name, level) for each in names)
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__"),
                args=[ast.Constant(value=str(name)), *_],
            ) if name.replace(".", "_").isidentifier():
                yield name.lstrip("."), len(name) - len(name.lstrip("."))


def _outer_package(file: Path) -> list[Path]:
    return [file.parent.parent / "__init__.py"] if file.name == "__init__.py" else []


def _package_root(file: Path) -> Path:
    return next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)
