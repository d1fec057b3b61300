"""Options that fit their schema and still cannot work, as a kind's `x-mistakes` and `x-unique` tell."""

import json
import re

from evalspec.compiler.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.schemas import Schema


def check_mistakes(workspace: Workspace, block: Node) -> None:
    for rule in () if block.faulty else block.schema.get("x-mistakes", ()):
        if _fits(rule, block):
            named = (block[name] for name in (*rule.get("text", ()), *rule.get("json", ())) if name in block)
            place = next(named, block.label)
            if not workspace.has_problem_at(place):
                workspace.report(place, rule["code"], rule["message"], rule["fix"])
    for option in block.entries.values():
        if key := option.schema.get("x-unique"):
            _check_unique(workspace, option, key)


def _fits(rule: Schema, block: Node) -> bool:
    texts = [(pattern, block.get(name)) for name, pattern in rule.get("text", {}).items()]
    texts += [(pattern, json.dumps(block.get(name))) for name, pattern in rule.get("json", {}).items()]
    return all(isinstance(text, str) and re.search(pattern, text) for pattern, text in texts)


def _check_unique(workspace: Workspace, option: Node, key: str) -> None:
    seen: dict[str, Node] = {}
    for node in (item[key] for item in option.items if key in item):
        if seen.setdefault(str(node.value), node) is not node:
            message = f"two of the `{option.label.written}` have the {key} `{node.value}`"
            workspace.report(node, "conflict", message, "rename or remove one")
