"""`extends` and `defaults`: one mapping laid over another."""

import re
from pathlib import Path

from msgspec.structs import replace

from evalspec.compiler.diagnostics import suggestion
from evalspec.compiler.schema.lookup import accepts, entry_schema, is_file_reference, marked, specialised
from evalspec.compiler.source.nodes import Node, Source, display_path
from evalspec.compiler.source.parsing import parse
from evalspec.compiler.workspace import Workspace
from evalspec.schemas import Schema, allowed_types, json_type, kind_schema, kinds, suite_schema

MAX_EXTENDS = 20
_ORIGIN = re.compile(r"(?:\w+://)?[^/?#]*")


def load_suite(workspace: Workspace) -> Node | None:
    """The suite over all that it extends, or None if one of those files cannot be read."""
    return _load(workspace, Node(None, Source(workspace.path)), [workspace.path])


def _load(workspace: Workspace, named_at: Node, chain: list[Path]) -> Node | None:
    source = workspace.read(chain[-1], named_at)
    root = parse(workspace, source) if source else None
    if root is None:
        return None
    top = root.derive(None)
    top.end = top.start
    if not isinstance(root.value, dict) or (len(chain) == 1 and "evalspec" not in root):
        workspace.report(top, "not-a-suite", "this file is no suite", "a suite starts with `evalspec: 1`")
        return None
    if "extends" not in root:
        return root
    extends = root.entries.pop("extends")
    if not isinstance(extends.value, str):
        workspace.report(extends, "type", "`extends` must be the path of one file")
        return None
    path = workspace.find(extends, extends.value)
    if path is None:
        return None
    if path in chain or len(chain) > MAX_EXTENDS:
        names = " → ".join(display_path(each) for each in [*chain, path])
        fault = "goes in a circle" if path in chain else f"goes more than {MAX_EXTENDS} files deep"
        workspace.report(extends, "extends", f"`extends` {fault}: {names}", "remove one `extends`")
        return None
    base = _load(workspace, extends, [*chain, path])
    if base is None:
        return None
    _follow_default_hosts(base, root)
    _follow_variant_hosts(base, root)
    return merge(base, root, _schema_with_defaults())


def _schema_with_defaults() -> Schema:
    """Each entry of `defaults` merges as a scorer of its kind does."""
    defaults = {
        "type": "object",
        "properties": {kind: kind_schema("scorers", kind) for kind in kinds("scorers")},
    }
    return suite_schema() | {"properties": suite_schema()["properties"] | {"defaults": defaults}}


def _follow_default_hosts(base: Node, over: Node) -> None:
    """An inherited scorer that takes its host from `defaults` changes host with them."""
    for scorer in base.section("scorers").values():
        kind = scorer.get("type")
        if kind in kinds("scorers") and kind in over.section("defaults"):
            schema, before = kind_schema("scorers", kind), base.section("defaults").get(kind, base.derive({}))
            if _changes_host(before, over["defaults"][kind], schema) and not _names_host(scorer, schema):
                _drop_credentials(scorer.entries, schema)


def _follow_variant_hosts(base: Node, over: Node) -> None:
    """An inherited variant's credentials were written for the host that it had in the base."""
    for name, variant in base.section("variants").items():
        edit = over.section("variants").get(name, over.derive({}))
        old = _target_from(base, variant)
        new = _target_from(base, over, variant, edit)
        kind = old.get("type")
        if "target" in variant and kind in kinds("targets"):
            schema = kind_schema("targets", kind)
            if new.get("type") != kind or _changes_host(old, new, schema) or _loses_host(old, new, schema):
                _drop_credentials(variant["target"].entries, schema)


def _target_from(first: Node, *layers: Node) -> Node:
    """On copies, since merging drops credentials in place."""
    target = first.entries.get("target", first.derive({})).copy()
    for layer in layers:
        if "target" in layer:
            target = merge(target, layer["target"].copy(), suite_schema()["properties"]["target"])
    return target


def _loses_host(old: Node, new: Node, schema: Schema) -> bool:
    return _names_host(old, schema) and not _names_host(new, schema)


def _names_host(block: Node, schema: Schema) -> bool:
    return any(option in block for option in marked(schema, "x-host"))


def apply_defaults(workspace: Workspace, root: Node) -> None:
    if not isinstance(root.get("defaults"), dict):
        return
    for kind, options in root.entries.pop("defaults").entries.items():
        if kind not in kinds("scorers"):
            fix = suggestion(kind, kinds("scorers"))
            workspace.report(options.label, "unknown-type", f"there is no scorer type `{kind}`", fix)
        elif not isinstance(options.value, dict):
            workspace.report(options, "type", f"`{kind}` must be a mapping of options")
        else:
            schema, scorers = kind_schema("scorers", kind), root.section("scorers")
            users = [name for name, scorer in scorers.items() if scorer.get("type") == kind]
            for name in users:
                scorers[name] = merge(options.copy(), scorers[name], schema)
            if not users:  # Otherwise the keys are checked with each scorer's own.
                for key in options.entries.keys() - schema["properties"].keys():
                    workspace.report_unknown(options[key].label, "key", key, list(schema["properties"]))


def merge(base: Node, over: Node, schema: Schema) -> Node:
    if json_type(base.value) == "number" and _takes_bare_minimum(schema, over):
        base = replace(base, value={"min": base})
    if not (_is_mapping(base, schema) and _is_mapping(over, schema)):
        return over
    if "x-family" in schema and "type" in over and base.get("type", over.get("type")) != over.get("type"):
        return _without_removals(over, base)
    schema = specialised(schema, over if "type" in over else base)
    entries = dict(base.entries)
    if _changes_host(base, over, schema):
        _drop_credentials(entries, schema)
    for key, node in over.entries.items():
        if _is_removal(node) and key in base:
            entries.pop(key, None)
        else:
            entries[key] = merge(entries[key], node, entry_schema(schema, key)) if key in entries else node
    return replace(over, value=entries)


def _takes_bare_minimum(schema: Schema, over: Node) -> bool:
    """A threshold may be a number, which is short for its `min`."""
    return accepts(allowed_types(schema), 0) and "min" in specialised(schema, over).get("properties", ())


def _is_mapping(node: Node, schema: Schema) -> bool:
    """`{file: …}` stands for what the file holds, unless only a mapping can stand here, as in `args`."""
    takes_file = schema.get("type") != "object" or schema.get("x-language") == "json-schema"
    return isinstance(node.value, dict) and not (takes_file and is_file_reference(node))


def _is_removal(node: Node) -> bool:
    """A key with nothing after it is more often a section whose lines were commented out."""
    return node.value is None and node.written != ""


def _without_removals(over: Node, base: Node) -> Node:
    kept = {key: node for key, node in over.entries.items() if node.value is not None or key not in base}
    return replace(over, value=kept)


def _changes_host(base: Node, over: Node, schema: Schema) -> bool:
    """A base that leaves a required host open has written its credentials for whichever host is given."""
    return any(
        _origin(over.get(option)) != _origin(base.get(option))
        for option in marked(schema, "x-host")
        if option in over and (option in base or option not in schema.get("required", ()))
    )


def _drop_credentials(entries: dict[str, Node], schema: Schema) -> None:
    """Also from the blocks inside that name no host, as they use this one."""
    for option in marked(schema, "x-credential"):
        entries.pop(option, None)
    for key, node in entries.items():
        inner = entry_schema(schema, key)
        for block in node.items:
            block_schema = specialised(inner if block is node else inner.get("items", {}), block)
            if not _names_host(block, block_schema):
                _drop_credentials(block.entries, block_schema)


def _origin(url: object) -> object:
    match = _ORIGIN.match(url) if isinstance(url, str) else None
    return match[0] if match else url
