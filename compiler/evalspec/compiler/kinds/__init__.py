"""What a schema cannot say about a kind is plain code here, in a module with the kind's name."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from evalspec.compiler.kinds.base import KindRules
from evalspec.compiler.source.nodes import Node


def rules_of(block: Node) -> KindRules:
    """The rules of a target's or scorer's block, once it has its schema."""
    return _rules_class(block.family, block.get("type"))(block)


@cache
def _rules_class(family: str, kind: str) -> type[KindRules]:
    name = f"{__name__}.{family}.{kind}"
    has_module = family in ("targets", "scorers") and find_spec(name)
    return import_module(name).Rules if has_module else KindRules
