"""What can be proved of a Python scorer from its syntax."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalspec.compiler.source.python_files import parse

_INTROSPECTION = {"globals", "locals", "vars", "dir", "getattr", "getmembers", "__dict__", "eval", "exec"}
_INTROSPECTION |= {"hasattr", "attrgetter", "methodcaller"}
_DOCSTRING_READERS = {"__doc__", "getdoc", "getsource"}
_PURE_CALLS = {"re.compile", "set", "frozenset", "tuple", "list", "dict", "Path"}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def tree(file: Path) -> ast.Module:
    parsed = parse(file) if file.suffix == ".py" else None
    return parsed if isinstance(parsed, ast.Module) else ast.Module([], [])


def identifiers(roots: Iterable[ast.AST]) -> Iterator[str]:
    """Every name that is read, bound or imported, once for each time."""
    for node in (node for root in roots for node in ast.walk(root)):
        for _, value in () if isinstance(node, ast.Constant) else ast.iter_fields(node):
            for each in value if isinstance(value, list) else [value]:
                yield from each.split(".") if isinstance(each, str) else ()


def row_columns(file: Path, function: str) -> set[str] | None:
    """The columns that a function reads, if it uses its row only as `row["x"]` and `row.get("x")`."""
    module = tree(file)
    names = list(identifiers([module]))
    found = next(
        (each for each in module.body if isinstance(each, _Function) and each.name == function), None
    )
    if not found or found.decorator_list or names.count(function) > 1 or {*_INTROSPECTION, "*"} & {*names}:
        return None
    parameters = [*found.args.posonlyargs, *found.args.args]
    if not parameters:
        return None
    row, read = parameters[0].arg, []
    for node in ast.walk(found):
        match node:
            case (
                ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str(column)))
                | ast.Call(
                    func=ast.Attribute(value=ast.Name(id=name), attr="get"),
                    args=[ast.Constant(value=str(column)), *_],
                )
            ) if name == row:
                read.append(column)
    return set(read) if list(identifiers(found.body)).count(row) == len(read) else None


def behaves_alike(old: Path, new: Path, old_code: list[Path]) -> bool:
    """Whether a module differs only by docstrings, and by definitions whose names the old code lacks."""
    trees = [tree(file) for file in old_code]
    words = set(identifiers(trees))
    if not tree(old).body or words & _INTROSPECTION:
        return False
    # A function that is passed on can become a model's tool, which its docstring then describes.
    nodes = [node for each in trees for node in ast.walk(each)]
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    passed = set(identifiers(n for n in nodes if isinstance(n, ast.Name | ast.Attribute) and n not in called))

    def essence(file: Path) -> list[str]:
        module = tree(file)
        plain = [each for each in module.body if isinstance(each, _Function) and not each.decorator_list]
        for each in () if words & _DOCSTRING_READERS else (module, *plain):
            if getattr(each, "name", None) not in passed and ast.get_docstring(each) is not None:
                del each.body[0]
        return [ast.dump(each) for each in _statements(module) if not _is_unused(each, words)]

    return essence(old) == essence(new)


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """With one name to each import."""
    for node in module.body:
        if isinstance(node, ast.Import):
            yield from (ast.Import([name]) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
        else:
            yield node


def _is_unused(node: ast.stmt, words: set[str]) -> bool:
    match node:
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            name = alias.asname or alias.name.partition(".")[0]
            is_inert = getattr(node, "module", None) != "__future__"
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            is_inert = not node.decorator_list and _runs_nothing(node.args, node.returns)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            is_inert = _runs_nothing(node)
        case _:
            return False
    return is_inert and name not in words and not name.startswith(("__", "*"))


def _runs_nothing(*parts: ast.AST | None) -> bool:
    return not any(
        isinstance(each, ast.NamedExpr)
        or (isinstance(each, ast.Call) and ast.unparse(each.func) not in _PURE_CALLS)
        for part in filter(None, parts)
        for each in ast.walk(part)
    )
