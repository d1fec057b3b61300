"""The agent is free to change. What it is asked, and how its reply is read, belong to the gate."""

import re
from collections.abc import Iterator

from evalspec.compiler.checks.languages import language, reads
from evalspec.diff.columns import WHOLE_ROW, Columns, columns_text, named_columns, shared, unnamed_columns
from evalspec.diff.meaning import (
    Options,
    differences,
    options,
    params_read,
    params_text,
    unpadded,
)
from evalspec.diff.model import Change
from evalspec.diff.side import Side
from evalspec.diff.wording import some
from evalspec.plan import OptionPath

_SUBJECT = "target"
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_ONE_COLUMN = re.compile(r"\{\{ row\.(\w+) \}\}")
_ONE_VALUE = re.compile(r"\{\{ \w+\.\w+ \}\}")

_Inputs = dict[tuple[OptionPath, str], Columns]
"""The columns that reach the agent through each tag of each option."""


def target_changes(old: Side, new: Side) -> Iterator[Change]:
    if old.target_rules.is_live and not new.target_rules.is_live:
        message = f"the live {old.plan.target.type} target is swapped for recorded answers"
        yield new.change("review", ("target", "type"), _SUBJECT, message, ["the agent is no longer called"])
        return
    (old_harness, old_agent), (harness, agent) = _split(old), _split(new)
    if found := differences(old_harness, harness):
        message = "how the agent is questioned or its reply is read changed"
        if not new.target_rules.is_live:
            message = "the recorded output is read differently"
        yield new.change("review", ("target", *next(iter(found))), _SUBJECT, message, found.values())
    yield from _input_changes(old, new)
    found = differences(old_agent, agent)
    before, after = (
        {name: each.digest for name, each in side.code(side.plan.target).items()} for side in (old, new)
    )
    code = sorted(name for name in before | after if before.get(name) != after.get(name))
    if found or code:
        details = [*found.values(), f"code: {some(code)}" if code else None]
        path = ("target", *next(iter(found), ()))
        yield new.change("neutral", path, _SUBJECT, "the agent under test changed", details)


def _split(side: Side) -> tuple[Options, Options]:
    """The options that are part of the test, and those that are part of the agent."""
    block = side.root["target"]
    mappings = {key for key, node in block.entries.items() if language(node) == "expression"}
    harness: Options = {}
    agent: Options = {}
    for path, option in options(block, side.plan.params, side.masked.target).items():
        is_harness = path[0] in mappings or side.target_rules.is_harness(path)
        (harness if is_harness and "api_key" not in path[:2] else agent)[path] = option
    return harness, agent


def _inputs(side: Side) -> _Inputs:
    block = side.root["target"]
    default = unnamed_columns(block)
    found: _Inputs = {((), columns_text(default)): default} if default else {}
    for path, node in block.walk():
        if node.checked is None or language(node) != "template":
            continue
        columns = named_columns(node)
        if not columns:
            continue
        tags = _TAG.findall(unpadded(node.value))
        plain = [match[1] for match in map(_ONE_COLUMN.fullmatch, tags) if match]
        if set(plain) == columns and all(map(_ONE_VALUE.fullmatch, tags)):
            found |= {(path, f"row.{name}"): frozenset([name]) for name in plain}
        else:
            # Logic can pick among rows and columns, so it counts as a whole.
            params = params_text(params_read(reads(node), side.masked.params))
            found[path, f"{columns_text(columns)} as {' '.join(tags)}{params}"] = columns
    return found


def _channel(side: Side, path: OptionPath) -> OptionPath:
    """An agent that is a program sees all its arguments, whatever their names and order."""
    return path[:1] if path and path[0] in side.target_rules.whole_inputs else path


def _input_changes(old: Side, new: Side) -> Iterator[Change]:
    if not (old.target_rules.is_live and new.target_rules.is_live):
        return
    before, after = _inputs(old), _inputs(new)
    given = {text for _, text in after}
    if lost := sorted({text for _, text in before} - given):
        details = [
            f"no longer given: {some(lost)}",
            f"now given: {some(sorted(given)) or 'nothing'}",
        ]
        yield new.change("review", ("target",), _SUBJECT, "the agent is asked something else", details)
    graded = old.grading_columns | new.grading_columns
    had = {(_channel(old, path), text) for path, text in before}
    for (path, text), columns in after.items():
        leaked = shared(columns, graded)
        if leaked and (_channel(new, path), text) not in had:
            what = "may read any column" if WHOLE_ROW in leaked else f"reads {columns_text(leaked)}"
            detail = f"the gate {what}, so this may hand the agent the expected answer"
            yield new.change(
                "review", ("target", *path), _SUBJECT, f"the agent is given {some([text])}", [detail]
            )
