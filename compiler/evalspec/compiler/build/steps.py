"""A target's or scorer's block to its `Step`, by the schema and rules of its kind."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal

from evalspec.compiler.checks.functions import resolve_function
from evalspec.compiler.checks.languages import fields_read, is_open_template, language, reads
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.source.params import with_spellings
from evalspec.compiler.source.python_files import PythonFiles
from evalspec.compiler.source.python_imports import find_module
from evalspec.compiler.workspace import Workspace, settled
from evalspec.language.expr.patterns import pattern_problem
from evalspec.plan import STATE_FUNCTIONS, Step


def build_step(workspace: Workspace, files: PythonFiles, block: Node, shared: Collection[str] = ()) -> Step:
    """`shared` names the options that the runner reads, and the kind does not."""
    rules = rules_of(block)
    by_option = {key: _check_options(workspace, files, node, block) for key, node in block.entries.items()}
    code = {name: digest for each in by_option.values() for name, digest in each.items()}
    for file in _command_files(workspace, rules.command_line()):
        code |= files.code(file)
    for mistake in () if block.faulty else rules.mistakes():
        if not workspace.has_problem_at(mistake.place):
            workspace.report(*mistake)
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
        state_code=tuple(sorted({name for key in STATE_FUNCTIONS for name in by_option.get(key, ())})),
        calls=rules.calls(),
    )


def default_columns(block: Node) -> dict[str, list[str] | Literal[True]]:
    """What a step reads unasked, by the absent option or "" for the kind itself. True is the whole row."""
    needs = block.schema.get("dependentRequired", {})
    whole: dict[str, list[str] | Literal[True]] = {key: True for key in STATE_FUNCTIONS if key in block}
    return whole | {
        name: schema["x-default-columns"]
        for name, schema in {"": block.schema, **block.schema.get("properties", {})}.items()
        if "x-default-columns" in schema
        and name not in block
        and all(other in block for other in needs.get(name, ()))
    }


def unreported_fields(target: Node) -> dict[str, list[str]]:
    """The output fields that the target cannot give, each with the options that would give it."""
    reports: dict[str, list[str]] = target.schema.get("x-reports", {})
    if target.get("trace", False) is not False:
        reports = {
            key: each for key, each in reports.items() if key not in ("tool_calls", "usage", "trace_id")
        }
    if "properties" in target.schema:
        reports = reports | {"state": [key for key in ("teardown",) if key in target.schema["properties"]]}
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
        from evalspec.compiler.checks.json_schemas import check_json_schema

        check_json_schema(workspace, node)
    elif isinstance(node.value, dict | list):
        children = list(node.entries.values()) if isinstance(node.value, dict) else node.value
        return {
            key: each
            for child in children
            for key, each in _check_options(workspace, files, child, node).items()
        }
    elif isinstance(node.value, str) and node.schema.get("x-javascript"):
        from evalspec.compiler.checks.javascript_functions import resolve_javascript

        return resolve_javascript(workspace, node)
    elif isinstance(node.value, str) and language(node) == "function":
        path = resolve_function(workspace, files, node, parent)
        return files.code(path) if path else {}
    elif isinstance(node.value, str) and language(node) == "pattern":
        problem = pattern_problem(node.value)
        if problem:
            workspace.report(node, "regex", problem)
    return {}


def _command_files(workspace: Workspace, arguments: list[Node]) -> Iterator[Path]:
    previous = None
    for node in arguments:
        if node.checked is None and isinstance(node.value, str):
            path = _local_file(workspace, node, is_module=previous == "-m")
            if path:
                yield path
        previous = node.value


def _local_file(workspace: Workspace, node: Node, *, is_module: bool) -> Path | None:
    """The file that an argument of a command names, if any. The argument is rebased to the suite's folder."""
    if is_module:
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
