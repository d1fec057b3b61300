"""What a suite's Python files may share, as far as their source tells. In doubt, they share."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_REMOVERS = frozenset(("clear", "discard", "pop", "popleft", "remove"))
_MUTATORS = _REMOVERS | {"add", "append", "appendleft", "extend", "insert", "put", "setdefault", "update"}
SELF_CONTAINED = frozenset(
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

_HOLDS_PROCESS_STATE = frozenset(
    ("builtins", "gc", "importlib", "logging", "sys", "unittest", "warnings")
) | {"loguru", "opentelemetry", "prometheus_client", "responses", "respx", "structlog"}
_OPENERS = frozenset(("open", "Path", "connect", "join"))
_LIKE_A_PATH = re.compile(r"/|\.[a-z]{2,}\d?$")
_COLLECTORS = frozenset(("Counter", "OrderedDict", "Queue", "count", "deque", "dict", "list", "set"))


def imported_packages(files: Iterable[Path]) -> set[str]:
    """The top-level names that the files import."""
    names = set()
    for tree in trees(files):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


def reaches_outside(files: Collection[Path]) -> bool:
    """Whether the code can see more than its arguments and its own files: a database, a log, a variable."""
    own = {part.removesuffix(".py") for file in files for part in file.parts}
    if imported_packages(files) - own - SELF_CONTAINED:
        return True
    names = (node.id for tree in trees(files) for node in ast.walk(tree) if isinstance(node, ast.Name))
    return not {"open", "__import__", "eval", "exec"}.isdisjoint(names)


def has_thread_locals(files: Collection[Path]) -> bool:
    """Whether the code makes a `threading.local`, or a class of that kind."""
    for tree in trees(files):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module == "threading":
                if any(each.name in ("local", "*") for each in node.names):
                    return True
            elif isinstance(node, ast.Attribute) and node.attr == "local":
                return "threading" in imported_packages(files)
    return False


def async_names(files: Iterable[Path]) -> set[str]:
    nodes = (node for tree in trees(files) for node in ast.walk(tree))
    return {node.name for node in nodes if isinstance(node, ast.AsyncFunctionDef)}


def may_meet(scorer: Collection[Path], agent: Collection[Path]) -> bool:
    """Whether a scorer may find what the agent left outside the project's modules: in a log, or a file."""
    if imported_packages(scorer) & _HOLDS_PROCESS_STATE:
        return True
    if _opened_names(scorer) & _opened_names(agent):
        return True
    changed = (_changed(node) for tree in trees(agent) for node in ast.walk(tree))
    return "os" in imported_packages(scorer) and any(
        ast.unparse(each) in ("os.environ", "environ") for each in changed if each
    )


def _opened_names(files: Iterable[Path]) -> set[str]:
    """The words in the paths that the code opens, or keeps in a constant."""
    paths: list[ast.AST] = []
    for tree in trees(files):
        for node in tree.body:
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant | ast.BinOp):
                paths += [node.value] if _LIKE_A_PATH.search(" ".join(_texts(node.value))) else []
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and _called_name(call) in _OPENERS:
                paths += call.args if _called_name(call) in ("Path", "join") else call.args[:1]
    return {word for path in paths for word in _texts(path) if re.fullmatch(r"\S*\w\w\w\S*", word)}


def _texts(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.BinOp | ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _texts(child)


def _called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _is_empty_collection(value: ast.AST | None) -> bool:
    if isinstance(value, ast.Call):
        name = _called_name(value)
        return name == "defaultdict" or (name in _COLLECTORS and not value.args)
    return (isinstance(value, ast.List) and not value.elts) or (
        isinstance(value, ast.Dict) and not value.keys
    )


def keeps_state(files: Iterable[Path]) -> bool:
    """Whether a function changes something that outlives its call, as a check for repeated answers does."""
    for tree in trees(files):
        for body in (tree.body, *(node.body for node in tree.body if isinstance(node, ast.ClassDef))):
            if any(_is_empty_collection(getattr(node, "value", None)) for node in body):
                return True
        for function in ast.walk(tree):
            if isinstance(function, _Function) and _changes_state(function, list(ast.walk(function))):
                return True
    return False


def remembers_rows(files: Iterable[Path], name: str) -> bool:
    """Whether this function, or one that it calls, adds to what outlives the call."""
    nodes = (node for tree in trees(files) for node in ast.walk(tree))
    unvisited = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    called = {name.rpartition(".")[2]}
    while due := [function for function in unvisited if function.name in called]:
        for function in due:
            unvisited.remove(function)
            inside = list(ast.walk(function))
            calls = [node for node in inside if isinstance(node, ast.Call)]
            removals = [call for call in calls if _called_name(call) in _REMOVERS]
            if _changes_state(function, [node for node in inside if node not in removals]):
                return True
            called |= set(map(_called_name, calls))
    return False


def _changes_state(function: _Function, nodes: list[ast.AST]) -> bool:
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        return True
    return bool(set(map(_changed_name, nodes)) - _own_names(function, nodes) - {None})


def _own_names(function: _Function, nodes: list[ast.AST]) -> set[str]:
    """Neither `self` nor a parameter's default is new for each call."""
    parameters = [each.arg for each in function.args.args]
    given = parameters[: len(parameters) - len(function.args.defaults)]
    assigned = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    lasting = set() if getattr(function, "name", "") == "__init__" else {"self", "cls"}
    return {*given, *assigned} - lasting


def _changed(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return node.value
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _MUTATORS:
        return node.func.value
    if isinstance(node, ast.Call) and node.args and _called_name(node) in ("heappush", "insort", "next"):
        return node.args[0]
    return None


def _changed_name(node: ast.AST) -> str | None:
    changed = _changed(node)
    while isinstance(changed, ast.Attribute | ast.Subscript):
        changed = changed.value
    return changed.id if isinstance(changed, ast.Name) else None


def trees(files: Iterable[Path]) -> Iterator[ast.Module]:
    for file in files:
        # The worker's interpreter may know newer syntax, and reports a file that it cannot read.
        with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if file.suffix == ".py":
                yield ast.parse(file.read_bytes())
