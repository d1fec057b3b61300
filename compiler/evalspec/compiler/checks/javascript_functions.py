"""References to JavaScript and TypeScript functions: `file.mjs:name`, or the file alone for its default."""

import re
from pathlib import Path

from evalspec.compiler.diagnostics import listing, suggestion
from evalspec.compiler.source.javascript_files import javascript_code, source_of
from evalspec.compiler.source.nodes import Node, display_path
from evalspec.compiler.workspace import Workspace
from evalspec.plan.model import JAVASCRIPT_SUFFIXES

_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_EXPORTED = re.compile(r"(?:\bexport\s+(?:async\s+)?(?:function|const|let)\s+|\bexports\.)([\w$]+)")
_PASSES_ON = re.compile(r"\bexport\s*\*|\bexports\s*(\[|=\s*(?![{\s]))|\.\.\.|Object\.assign")


def resolve_javascript(workspace: Workspace, node: Node) -> dict[str, str]:
    """Checks the reference and rebases it to the suite's folder. Returns the digests of its code."""
    written = f"{node.value}:default" if node.value.endswith(JAVASCRIPT_SUFFIXES) else node.value
    file, _, name = written.rpartition(":")
    if not file.endswith(JAVASCRIPT_SUFFIXES) or not _NAME.fullmatch(name):
        fix = f"write `file.mjs:name`, with a file that ends in {listing(JAVASCRIPT_SUFFIXES[:6])}"
        if ".py" in node.value:
            fix = "for Python, use `type: python`"
        workspace.report(node, "function", f"`{node.value}` does not name a JavaScript function", fix)
        return {}
    path = workspace.find(node, file)
    if path is None:
        return {}
    node.value = f"{workspace.relative(path)}:{name}"
    _check_name(workspace, node, path, name.partition(".")[0])
    digests = javascript_code(path)
    workspace.files.update(digests)
    return dict(sorted((workspace.relative(each), digest) for each, digest in digests.items()))


def _check_name(workspace: Workspace, node: Node, path: Path, name: str) -> None:
    """Only a name that the file lacks altogether is sure to be wrong. The worker finds the others."""
    source = source_of(path)
    words = set(re.findall(r"[\w$]+", source))
    if name in words or (name == "default" and "exports" in words) or _PASSES_ON.search(source):
        return
    exported = _EXPORTED.findall(source)
    fix = suggestion(name, exported)
    if name == "default" and exported:
        fix = f"name the function, as in `{path.name}:{exported[0]}`"
    workspace.report(node, "unknown-function", f"`{display_path(path)}` exports no `{name}`", fix)
