"""References to the user's functions: `file.py:name` and `module:name`."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from evalspec.compiler.diagnostics import Diagnostic, listing, suggestion
from evalspec.compiler.source.nodes import Node, display_path
from evalspec.compiler.source.python_files import PythonFiles
from evalspec.compiler.source.python_imports import find_module
from evalspec.compiler.workspace import Workspace, settled

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def resolve_function(workspace: Workspace, files: PythonFiles, node: Node, block: Node) -> Path | None:
    """Checks the reference and rebases it to the suite's folder. Returns its file, if that is local."""
    where, _, name = node.value.rpartition(":")
    is_file = where.endswith(".py")
    if not _is_dotted(name) or not (is_file or _is_dotted(where)):
        fix = "write `file.py:name` or `module:name`"
        workspace.report(node, "function", f"`{node.value}` does not name a function", fix)
        return None
    path = _find_file(workspace, files, node, where) if is_file else _find_module(files, node, where)
    if path is None:
        return None
    if is_file:
        node.value = f"{workspace.relative(path)}:{name}"
    tree = files.tree(path)
    if isinstance(tree, SyntaxError):
        workspace.add(_syntax_diagnostic(path, tree))
    else:
        _check_definition(workspace, node, block, tree, display_path(path))
    return path


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _find_file(workspace: Workspace, files: PythonFiles, node: Node, name: str) -> Path | None:
    candidates = (settled(root / name) for root in (node.source.path.parent, *files.roots))
    return next(filter(os.path.isfile, candidates), None) or workspace.find(node, name)


def _find_module(files: PythonFiles, node: Node, name: str) -> Path | None:
    """A module beside an extended file is found by putting that file's folder on the path."""
    path = find_module(name, files.roots)
    if path:
        return path
    path = find_module(name, [node.source.path.parent])
    if path:
        files.python_path.append(node.source.path.parent)
    return path


def _syntax_diagnostic(path: Path, error: SyntaxError) -> Diagnostic:
    return Diagnostic(
        file=display_path(path),
        line=error.lineno or 1,
        column=max(error.offset or 1, 1),
        code="python",
        message=f"this is not valid Python: {error.msg}",
        source=(error.text or "").partition("\n")[0].rstrip(),
    )


def _check_definition(workspace: Workspace, node: Node, block: Node, tree: ast.Module, file: str) -> None:
    name, _, attribute = node.value.rpartition(":")[2].partition(".")
    bound = list(_bindings(tree))
    found = [definition for each, definition in bound if each == name]
    if not found and not any(each in ("*", "__getattr__") for each, _ in bound):
        functions = [each for each, definition in bound if isinstance(definition, _Function)]
        start = node.written.rfind(":") + 1
        message, part = f"`{file}` defines no `{name}`", (start, start + len(name))
        workspace.report(node, "unknown-function", message, suggestion(name, functions), part)
    elif (
        len(found) == 1 and isinstance(found[0], _Function) and not found[0].decorator_list and not attribute
    ):
        _check_signature(workspace, node, block, found[0])


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that a module binds, also inside `if`, `try` and the like."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function | ast.ClassDef):
            yield child.name, child
        elif isinstance(child, ast.alias):
            yield child.asname or child.name.partition(".")[0], child
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id, child
        elif not isinstance(child, ast.expr) or isinstance(child, ast.Tuple | ast.List):
            yield from _bindings(child)


def _check_signature(workspace: Workspace, node: Node, block: Node, function: _Function) -> None:
    count, spec = node.schema.get("x-positional"), function.args
    if count is None:
        return
    takes_args = node is block.entries.get("function") and "args" in block.schema["properties"]
    option = "args" if takes_args else ""
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    required = positional[: len(positional) - len(spec.defaults)]
    required += [
        each.arg for each, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if not default
    ]
    if option in block:
        given, named = block[option], [each.arg for each in (*spec.args, *spec.kwonlyargs)]
        unknown = [] if spec.kwarg else [key for key in given.entries if key not in named]
        free = [name for name in named if name not in given]
        for key in unknown:
            fix = suggestion(key, free, "remove it, or add it to the function")
            workspace.report(given[key].label, "signature", f"`{function.name}` takes no `{key}`", fix)
        missing = [name for name in required if not given.given(name)]
        if missing and not unknown:
            message = f"`{function.name}` also needs {listing(missing, 'and')}"
            workspace.report(given.label, "signature", message, f"add that to `{option}`")
        return
    if block.given(option):
        return
    if (len(positional) < count and not spec.vararg) or set(required) - set(positional[:count]):
        arguments = f"{count} argument{'' if count == 1 else 's'}"
        message = f"`{function.name}({ast.unparse(spec)})` cannot be called with {arguments}"
        described = block if node is block.entries.get("function") else node
        fix = f"name its arguments under `{option}`" if option else described.schema.get("description")
        workspace.report(node, "signature", message, fix)
