"""A target's or scorer's block to its `Step`, by the `x-` keywords of its kind."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from evalspec.compiler.functions import resolve_function
from evalspec.compiler.languages import fields_read, is_open_template, language, reads
from evalspec.compiler.mistakes import check_mistakes
from evalspec.compiler.nodes import Node
from evalspec.compiler.params import with_spellings
from evalspec.compiler.python_files import PythonFiles
from evalspec.compiler.python_imports import find_module
from evalspec.compiler.workspace import Workspace, settled
from evalspec.language.expr.patterns import pattern_problem
from evalspec.plan import Step


def build_step(workspace: Workspace, files: PythonFiles, block: Node, shared: Collection[str] = ()) -> Step:
    """`shared` names the options that the runner reads, and the kind does not."""
    code = _check_options(workspace, files, block, block)
    check_mistakes(workspace, block)
    templates = []
    for path, node in block.walk():
        if is_open_template(node):
            node.value = with_spellings(workspace, node)
            templates.append(path)
    params = workspace.params if ("params",) in reads(block) else fields_read(block, "params")
    return Step(
        type=block.get("type"),
        options={key: value for key, value in block.plain().items() if key not in ("type", *shared)},
        templates=tuple(sorted(templates, key=repr)),
        params={name: workspace.params[name] for name in params if name in workspace.params},
        env=fields_read(block, "env"),
        default_columns={
            name: tuple(each) for name, each in default_columns(block).items() if each is not True
        },
        code=code,
        calls=paid_calls(block),
    )


def default_columns(block: Node) -> dict[str, list[str] | Literal[True]]:
    """What a step reads unasked, by the absent option or "" for the kind itself. True is the whole row."""
    needs = block.schema.get("dependentRequired", {})
    return {
        name: schema["x-default-columns"]
        for name, schema in {"": block.schema, **block.schema.get("properties", {})}.items()
        if "x-default-columns" in schema
        and name not in block
        and all(other in block for other in needs.get(name, ()))
    }


def paid_calls(block: Node) -> int:
    paid = block.schema.get("x-paid", False)
    if not (paid["if"] in block if isinstance(paid, dict) else paid):
        return 0
    each = block.schema.get("x-calls-each", "")
    return len(block[each].items) if each in block else 1


def unreported_fields(target: Node) -> dict[str, list[str]]:
    """The output fields that the target cannot give, each with the options that would give it."""
    reports: dict[str, list[str]] = target.schema.get("x-reports", {})
    return {
        field: options
        for field, options in reports.items()
        if not any(option in target or target.given(option) for option in options)
    }


def is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _check_options(workspace: Workspace, files: PythonFiles, node: Node, parent: Node) -> dict[str, str]:
    """Checks what is final, and returns the digests of the code that it names."""
    if node.checked is not None:
        return {}
    if node.schema.get("x-not-blank") and node.faulty is None and is_blank(node.value):
        place = node.label if node.start == node.end or node.source is not node.label.source else node
        workspace.report(place, "cannot-fail", "this is blank, so it checks nothing", "say what to look for")
    elif language(node) == "json-schema":
        from evalspec.compiler.json_schemas import check_json_schema

        check_json_schema(workspace, node)
    elif isinstance(node.value, dict | list):
        children = list(node.entries.values()) if isinstance(node.value, dict) else node.value
        return {
            key: each
            for child in children
            for key, each in _check_options(workspace, files, child, node).items()
        }
    elif isinstance(node.value, str) and (path := _check_text(workspace, files, node, parent)):
        return files.code(path)
    return {}


def _check_text(workspace: Workspace, files: PythonFiles, node: Node, parent: Node) -> Path | None:
    if language(node) == "function":
        return resolve_function(workspace, files, node, parent)
    if language(node) == "pattern" and (problem := pattern_problem(node.value)):
        workspace.report(node, "regex", problem)
    return _local_file(workspace, node, parent) if node.schema.get("x-runs-files") else None


def _local_file(workspace: Workspace, node: Node, parent: Node) -> Path | None:
    """The file that an argument of a command names, if any. The argument is rebased to the suite's folder."""
    index = parent.items.index(node) if node in parent.items else 0
    if index and parent.items[index - 1].value == "-m":
        roots = [workspace.folder]
        return find_module(f"{node.value}.__main__", roots) or find_module(node.value, roots)
    folder = node.source.path.parent
    path = settled(folder / node.value)
    if os.path.isabs(node.value):
        return path if os.path.isfile(path) and path.is_relative_to(workspace.folder) else None
    if not os.path.isfile(path):
        return None
    if folder != workspace.folder:
        relative = workspace.relative(path)
        node.value = relative if "/" in relative else f"./{relative}"
    return path
