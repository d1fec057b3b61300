"""The local files that importing a Python file can run. In doubt, a file counts."""

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalspec.compiler.workspace import settled


def find_module(name: str, roots: Sequence[Path]) -> Path | None:
    for root in roots:
        base = root.joinpath(*name.split("."))
        for file in (base / "__init__.py", Path(f"{base}.py")):
            if os.path.isfile(file):
                return settled(file)
    return None


def imported_files(tree: ast.Module, file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    for dotted in imports(tree):
        name = dotted.lstrip(".")
        level, parts = len(dotted) - len(name), name.split(".")
        # Which root wins depends on the order of loading, so the module counts in each that has it.
        for base in file.parents[level - 1 : level] if level else roots:
            names = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
            if name.endswith("*"):
                matches = base.glob("/".join(parts))
                names += [".".join([*parts[:-1], each.stem]) for each in matches]
            yield from filter(None, (find_module(each, [base]) for each in names))


def imports(tree: ast.Module) -> Iterator[str]:
    """Dotted names, with dots in front if they are relative and `*` at the end where the rest is open."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                yield from ("." * level + (f"{module}." if module else "") + each.name for each in names)
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__")
            ):
                name = _name_in_call(node)
                if name.removesuffix("*").replace(".", "_").isidentifier():
                    yield name


def enclosing_packages(file: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """The `__init__.py` files above a file. Below a root, a folder is a package without one too."""
    for folder in file.parents:
        if os.path.isfile(folder / "__init__.py"):
            yield folder / "__init__.py"
        elif not any(root in folder.parents for root in roots):
            return


def package_root(file: Path) -> Path:
    return next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)


def _name_in_call(call: ast.Call) -> str:
    match [*call.args, *(each.value for each in call.keywords)]:
        case [name, ast.Constant(value=str(package))] if _known_start(name).startswith("."):
            relative = _known_start(name)
            rest = relative.lstrip(".")
            levels_up = len(relative) - len(rest) - 1
            return f"{package.rsplit('.', levels_up)[0]}.{rest}"
        case [name, *_]:
            return _known_start(name)
    return ""


def _known_start(text: ast.expr) -> str:
    match text:
        case ast.Constant(value=str(whole)):
            return whole
        case ast.JoinedStr(values=[first, *_]) | ast.BinOp(left=first):
            return _known_start(first).partition("%")[0].removesuffix("*") + "*"
    return ""
