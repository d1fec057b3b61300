"""Keys that are unknown, misspelt, misplaced, missing, or that exclude each other."""

from evalspec.compiler.diagnostics import listing, suggestion
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.language.expr.suggest import did_you_mean
from evalspec.schemas import suite_schema

_SECTIONS = ("dataset", "target", "scorers", "thresholds", "groups", "run")


def hoist_sections(workspace: Workspace, root: Node) -> None:
    """A section that was indented under another is reported, and then read where it belongs."""
    pending = [name for name in _SECTIONS if name in root]
    while pending:
        parent = pending.pop()
        entries = root.section(parent)
        for name in _SECTIONS:
            if name not in root and name in entries and _is_section(name, entries[name], parent, root):
                message = f"`{name}` is indented under `{parent}`"
                workspace.report(entries[name].label, "misplaced-key", message, "move it to the top level")
                root.entries[name] = entries.pop(name)
                pending.append(name)


def _is_section(name: str, node: Node, parent: str, root: Node) -> bool:
    """Scorers, thresholds and groups have names of the user's choosing, which may be a section's."""
    if not node.entries or (name in root.section("scorers") and "type" in root["scorers"][name]):
        return False
    return parent != "groups" or not any(key in node for key in ("where", "by"))


def check_unknown_keys(workspace: Workspace, node: Node, parents: tuple[Node, ...]) -> None:
    if node.schema.get("additionalProperties") is not False:
        return
    known = node.schema.get("properties", {})
    for key in [key for key in node.entries if key not in known]:
        stray = node.entries.pop(key)
        close = did_you_mean(key, [name for name in known if name not in node])
        if home := _home(key, node, parents):
            workspace.report(stray.label, "misplaced-key", f"`{key}` does not belong here", f"move it {home}")
            for block in (*parents[-1:], *node.entries.values()):
                if key not in block:
                    block.drop(key)
        else:
            fix = suggestion(key, [close] if close else [name for name in known if name != "type"])
            workspace.report(stray.label, "unknown-key", f"unknown key `{key}`{_within(node)}", fix)
            if close:
                node.entries[close] = stray


def _home(key: str, node: Node, parents: tuple[Node, ...]) -> str | None:
    if key == "threshold" and parents and "thresholds" not in node.schema["properties"]:
        return "to the top level, as `thresholds: {SCORER: …}`"
    for name, option in node.schema["properties"].items():
        if key in option.get("properties", ()):
            return f"under `{name}`"
    for parent in reversed(parents):
        if key in parent.schema.get("properties", ()) and key not in parent:
            top = parent.schema["properties"] is suite_schema()["properties"]
            return "to the top level" if top else f"out, to stand directly under `{parent.label.written}`"
    return None


def check_presence(workspace: Workspace, node: Node) -> None:
    place = node.key or (next(iter(node.entries.values())).label if node.entries else node)
    for key in node.schema.get("required", ()):
        if key not in node and not node.given(key):
            purpose = node.schema.get("properties", {}).get(key, {}).get("description", "").partition(". ")[0]
            fix = f"add `{key}`: {purpose[:1].lower()}{purpose[1:]}".rstrip(": .")
            workspace.report(place, "missing-key", f"`{key}` is missing{_within(node, 'from')}", fix)
    for key, needed in node.schema.get("dependentRequired", {}).items():
        if key in node and node.given(key) and not all(map(node.given, needed)):
            message = f"`{key}` has no effect without {listing(needed, 'and')}"
            workspace.report(node[key].label, "conflict", message, f"add that, or remove `{key}`")
    _check_choices(workspace, node, place)


def _check_choices(workspace: Workspace, node: Node, place: Node) -> None:
    for keyword in ("x-exactly-one", "x-at-least-one", "x-at-most-one"):
        options = node.schema.get(keyword, [])
        for choice in options if options and isinstance(options[0], list) else [options]:
            given = [key for key in choice if node.given(key)]
            if choice and not given and keyword != "x-at-most-one":
                workspace.report(place, "missing-key", f"{listing(choice)} is missing{_within(node, 'from')}")
            elif len(given) > 1 and keyword != "x-at-least-one":
                second = node[given[-1]].label if given[-1] in node else place
                message = f"{listing(given, 'and')} exclude each other"
                workspace.report(second, "conflict", message, "keep one; `null` removes an inherited key")


def _within(node: Node, word: str = "in") -> str:
    return f" {word} `{node.key.written}`" if node.key else ""
