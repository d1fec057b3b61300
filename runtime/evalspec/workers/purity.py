"""Whether a function's source proves that it reads nothing but its arguments. In doubt, it reads more."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from evalspec.workers.sharing import SELF_CONTAINED, trees

_PURE_BUILTINS = frozenset(
    ("abs", "all", "any", "bool", "dict", "enumerate", "filter", "float", "int", "isinstance", "len", "list")
) | {"map", "max", "min", "next", "range", "reversed", "round", "set", "sorted", "str", "sum", "tuple", "zip"}
_PURE_BUILTINS |= {"Exception", "IndexError", "KeyError", "TypeError", "ValueError"}
_HIDDEN_BINDERS = ("*", "__dict__", "eval", "exec", "globals", "locals", "patch", "setattr", "vars")
_IMMUTABLE = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.unaryop | ast.operator | ast.Load


def is_pure(name: str, file: Path, project: Collection[Path]) -> bool:
    """`project` has the files that could change the function's module from outside."""
    everything = [node for tree in trees({file, *project}) for node in ast.walk(tree)]
    if any(_word(node) in _HIDDEN_BINDERS for node in everything):
        return False
    for tree in trees([file]):
        module = _Module(tree, everything)
        return module.is_pure_function(name)
    return False


class _Module:
    def __init__(self, tree: ast.Module, everything: list[ast.AST]) -> None:
        self._bindings = Counter(name for statement in tree.body for name in _bound(statement))
        self._bindings.update(
            name for node in everything if isinstance(node, ast.Global) for name in node.names
        )
        attributes = (node for node in everything if isinstance(node, ast.Attribute))
        self._set_attributes = {node.attr for node in attributes if not isinstance(node.ctx, ast.Load)}
        self._statements = {name: statement for statement in tree.body for name in _bound(statement)}
        self._visited: set[str] = set()

    def is_pure_function(self, name: str) -> bool:
        function = self._only_binding(name)
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) or function.decorator_list:
            return False
        if name in self._visited:
            return True
        self._visited.add(name)
        defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        if not all(map(_is_immutable, defaults)) or any(map(_imports_more, nodes)):
            return False
        own = {_word(node) for node in ast.walk(function) if _binds(node)}
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Attribute):
                is_known = node.attr not in self._set_attributes
            elif not isinstance(node, ast.Name):
                continue
            elif node.id in self._bindings:
                is_known = self._is_fixed(node.id) or (node in called and self.is_pure_function(node.id))
            else:
                is_known = node.id in own or node.id in _PURE_BUILTINS
            if not is_known:
                return False
        return True

    def _is_fixed(self, name: str) -> bool:
        match self._only_binding(name):
            case ast.Import() | ast.ImportFrom() as statement:
                return not _imports_more(statement)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                is_pattern = isinstance(value, ast.Call) and ast.unparse(value.func) == "re.compile"
                return is_pattern or _is_immutable(value)
        return False

    def _only_binding(self, name: str) -> ast.stmt | None:
        is_bound_once = self._bindings[name] == 1 and name not in self._set_attributes
        return self._statements.get(name) if is_bound_once else None


def _bound(node: ast.AST) -> Iterator[str]:
    """The names that a statement of the module binds there."""
    if _binds(node):
        yield _word(node)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _binds(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.arg) or bool(getattr(node, "name", None))


def _word(node: ast.AST) -> str:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return next(filter(None, (getattr(node, field, "") for field in ("id", "attr", "arg", "name"))), "")


def _is_immutable(value: ast.expr) -> bool:
    return all(isinstance(node, _IMMUTABLE) for node in ast.walk(value))


def _imports_more(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return bool(node.level) or node.module not in SELF_CONTAINED
    return isinstance(node, ast.Import) and any(each.name not in SELF_CONTAINED for each in node.names)
