"""`variants`: versions of one suite, each with its own params and target laid over the suite's."""

import re

from evalspec.compiler.diagnostics import suggestion
from evalspec.compiler.source.extends import merge
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.schemas import suite_schema

MOST_VARIANTS = 100
_OVERLAID = ("params", "target")
_EXAMPLE = "`mini: {params: {model: gpt-4.1-mini}}`"


def take_variants(workspace: Workspace, root: Node) -> dict[str, Node]:
    """Removes the section from the suite, and gives the variants that are usable."""
    section = root.entries.pop("variants", None)
    if section is None:
        return {}
    if not section.entries:
        fix = f"name each, as in {_EXAMPLE}, or remove `variants`"
        workspace.report(section.label, "type", "`variants` must be a mapping with at least one variant", fix)
        return {}
    if len(section.entries) > MOST_VARIANTS:
        message = f"a suite can have {MOST_VARIANTS} variants, not {len(section.entries)}"
        workspace.report(section.label, "limit", message, "split them over suites that extend this one")
        return {}
    return {name: node for name, node in section.entries.items() if _is_usable(workspace, name, node)}


def _is_usable(workspace: Workspace, name: str, variant: Node) -> bool:
    if not name.strip():
        workspace.report(variant.label, "value", "a variant needs a name", f"write, for instance, {_EXAMPLE}")
        return False
    if not isinstance(variant.value, dict):
        fix = f"give it `params` or `target`; for the suite as it stands, write `{name}: {{}}`"
        workspace.report(variant.label, "type", f"the variant `{name}` must be a mapping", fix)
        return False
    for key in [key for key in variant.entries if key not in _OVERLAID]:
        stray = variant.entries.pop(key)
        extend = f"variants share one gate, so to change `{key}` write a suite that extends this one"
        advice = extend if key in suite_schema()["properties"] else suggestion(key, _OVERLAID)
        workspace.report(
            stray.label, "unknown-key", f"a variant has `params` and `target`, not `{key}`", advice
        )
    return True


class Overlay:
    """Lays a variant over the suite. A misspelt param would leave the variant the same as the suite."""

    def __init__(self, root: Node, variant: Node) -> None:
        self._root = root
        self._declared = list(root.section("params"))
        self._new = {
            name: node for name, node in variant.section("params").items() if name not in self._declared
        }
        root.value = merge(root, variant, suite_schema()).value
        self._texts = self._written()

    def check_params_are_read(self, workspace: Workspace) -> None:
        """For when the suite's files have been read into it."""
        text = self._texts + self._written()
        for name, node in self._new.items():
            if not re.search(rf"params(\W{{1,2}}{re.escape(name)}(?!\w)|\s*(\||}}}}))", text):
                fix = suggestion(name, self._declared, f"read it as `{{{{ params.{name} }}}}`, or remove it")
                message = f"the suite neither declares nor reads the param `{name}`"
                workspace.report(node.label, "unknown-param", message, fix)

    def _written(self) -> str:
        return "\n".join(node.written for _, node in self._root.walk()) if self._new else ""
