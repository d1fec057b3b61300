"""What a part of a suite means, apart from how it is spelt and where it is kept."""

import re
from collections.abc import Collection, Mapping
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple, cast

from evalspec.compiler.checks.languages import language, reads
from evalspec.compiler.source.nodes import Node
from evalspec.diff.wording import before_and_after
from evalspec.language.expr import ANY, canonical, check, conjuncts
from evalspec.plan import OptionPath, Step, digest

_NAMES = dict.fromkeys(("row", "params", "output"), ANY)
_PADDED_PATH = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


class Clause(NamedTuple):
    """An expression with the values of the params that it reads."""

    text: str
    params: str


Condition = frozenset[Clause]
"""Clauses that must all hold. The more there are, the fewer rows it selects."""


def clause(source: str, params: Mapping[str, Any]) -> Clause:
    read = check(source, _NAMES).reads if "params" in source else ()
    return Clause(canonical(source), digest(params_read(read, params)))


def condition(source: str | None, params: Mapping[str, Any]) -> Condition:
    return frozenset(clause(part, params) for part in conjuncts(source)) if source else frozenset()


def reads_output(source: str | None) -> bool:
    return source is not None and any(read[0] == "output" for read in check(source, _NAMES).reads)


def params_read(read: Collection[tuple[str, ...]], params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in params.items() if ("params",) in read or ("params", name) in read}


def described(source: str | None, params: Mapping[str, Any]) -> str | None:
    """An expression as a reviewer needs to see it."""
    return source and source + params_text(params_read(check(source, _NAMES).reads, params))


class Option(NamedTuple):
    meaning: str
    shown: Any


Options = dict[OptionPath, Option]


def options(block: Node, params: Mapping[str, Any], masked: Step, skip: Collection[str] = ()) -> Options:
    """Every value in a block, by its path. What is shown comes from the step without its credentials."""
    found, showable = {}, masked.options | {"type": masked.type}
    for path, node in block.walk():
        if not path or path[0] in skip or (node.value and isinstance(node.value, dict | list)):
            continue
        value, shown = node.value, reduce(getitem, path, cast(Any, showable))
        used = params_read(reads(node), params)
        if language(node) in ("expression", "bindings") and isinstance(value, str):
            value = canonical(value)
        elif node.checked is not None:
            value = unpadded(value)
        elif language(node) == "function":
            # The file's name and place do not matter: its code is compared by itself.
            value = value.rpartition(":" if node.schema.get("x-javascript") else ".py:")[2]
        meaning = digest([value, node.checked is not None, used])
        found[path] = Option(
            meaning, f"{shown}{params_text(params_read(reads(node), masked.params))}" if used else shown
        )
    return found


def unpadded(template: str) -> str:
    return template if "{%" in template else _PADDED_PATH.sub(r"{{ \1 }}", template)


def differences(old: Options, new: Options) -> dict[OptionPath, str]:
    """A line for each option that means something else now."""
    absent = Option("", None)
    pairs = {path: (old.get(path, absent), new.get(path, absent)) for path in new | old}
    return {
        path: f"{'.'.join(map(str, path))}: {before_and_after(before.shown, after.shown)}"
        for path, (before, after) in pairs.items()
        if before.meaning != after.meaning
    }


def params_text(params: Mapping[str, Any]) -> str:
    return f" (with {', '.join(f'{name} = {each!r}' for name, each in params.items())})" if params else ""
