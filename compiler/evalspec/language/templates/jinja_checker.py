"""Checks the names, fields and filters of a Jinja template."""

import re

from jinja2 import nodes

from evalspec.language.expr import ANY, BOOLEAN, NUMBER, TEXT, ListOf, Record, Type, infer_type, unify
from evalspec.language.expr.lookup import Lookup
from evalspec.language.expr.nodes import ROOTS, Node
from evalspec.language.expr.suggest import advice
from evalspec.language.expr.types import OBJECT, comparable, item_type, known
from evalspec.language.templates.comparisons import DECLARE
from evalspec.language.templates.jinja_parser import lone_expression, parse_template
from evalspec.language.templates.rendering import LOOP_FIELDS
from evalspec.language.templates.sandbox import environment

_LOOP = Record({name: BOOLEAN if name in ("first", "last") else NUMBER for name in LOOP_FIELDS})
_FILTERS_GIVING = [
    (TEXT, "capitalize indent join lower replace string title tojson trim truncate upper urlencode"),
    (TEXT, "after extract literal pattern"),
    (NUMBER, "abs count float int length round sum wordcount"),
    (ListOf(ANY), "dictsort items list map"),
]
_FILTERS_KEEPING_TYPE = ("reject", "rejectattr", "reverse", "select", "selectattr", "sort", "unique")
_FILTER_BY_PYTHON_NAME = {
    "dumps": "tojson",
    "get": "default(…)",
    "json": "tojson",
    "keys": "list",
    "len": "length",
    "split": "after",
    "str": "string",
    "strip": "trim",
    "values": "items",
}
# `state` is too common a word to keep from loops.
_RESERVED = {*ROOTS, "loop", "self"} - {"state"}


def check_jinja(lookup: Lookup) -> Type:
    tree = parse_template(lookup.source)
    checker = _Checker(lookup)
    if lone := lone_expression(lookup.source, tree):
        return checker.visit(lone)
    checker.visit(tree)
    return TEXT


class _Checker:
    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup
        self.variables: dict[str, Type] = {}

    def visit(self, node: nodes.Node, field: str | None = None) -> Type:
        match node:
            case nodes.Const():
                return known(infer_type([node.value]))
            case nodes.Name():
                return self.variables.get(node.name) or self.lookup.root(
                    self.span(node), field, self.variables
                )
            case nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=str(name))):
                container = self.visit(node.node, name)
                return self.lookup.field(container, self.span(node.node), self.word(name, node.lineno))
            case nodes.For():
                return self.loop(node)
            case nodes.Assign():
                return self.bind(node.target, self.visit(node.node))
            case nodes.Call():
                return self.call(node)
            case nodes.AssignBlock():
                return self.refuse(node, "set", "`set` takes a value", "Write `{% set name = … %}`.")
        types = [self.visit(child) for child in node.iter_child_nodes()]
        match node:
            case nodes.Getitem():
                return types[0] if isinstance(node.arg, nodes.Slice) else item_type(types[0])
            case nodes.Filter() | nodes.Test():
                return self.filter(node, types)
            case nodes.Operand():
                return types[0]
            case nodes.Compare(ops=[nodes.Operand(op=op)]) if "in" not in op and not comparable(*types):
                return self.lookup.report(
                    "type", f"cannot compare {types[0]} and {types[1]}", self.span(node.expr), DECLARE
                )
            case nodes.Compare() | nodes.Not():
                return BOOLEAN
            case nodes.Concat():
                return TEXT
            case nodes.List() | nodes.Tuple():
                return ListOf(ANY)
            case nodes.Dict():
                return OBJECT
        return ANY

    def filter(self, node: nodes.Filter | nodes.Test, types: list[Type]) -> Type:
        name, is_test = node.name, isinstance(node, nodes.Test)
        word = "test" if is_test else "filter"
        available = [
            each for each in (environment().tests if is_test else environment().filters) if each[0].isalpha()
        ]
        if name not in available:
            fix = advice(_FILTER_BY_PYTHON_NAME.get(name, name), sorted(available), f"{word}s")
            return self.lookup.report(
                f"unknown-{word}", f"unknown {word} `{name}`", self.word(name, node.lineno), fix
            )
        if is_test:
            return BOOLEAN
        if name in ("default", "d"):
            return unify(types[0], types[1] if len(types) > 1 else TEXT)
        if name in _FILTERS_KEEPING_TYPE and types[0].kind == "list":
            return types[0]
        if name in ("first", "last"):
            return item_type(types[0])
        return next((type_ for type_, names in _FILTERS_GIVING if name in names.split()), ANY)

    def loop(self, node: nodes.For) -> Type:
        items, outer = self.visit(node.iter), dict(self.variables)
        if node.recursive:
            self.refuse(node, "recursive", "loops cannot be recursive")
        if items.kind not in ("any", "list", "object"):
            fix = "If it is a column of a CSV, declare it as `list` under `dataset.columns`."
            self.lookup.report("type", f"`for` needs a list, but this is {items}", self.span(node.iter), fix)
        self.bind(node.target, item_type(items))
        if node.test:
            self.visit(node.test)
        for block, extra in ((node.body, {"loop": _LOOP}), (node.else_, {})):
            self.variables |= extra
            for child in block:
                self.visit(child)
            self.variables = dict(outer)
        return ANY

    def bind(self, target: nodes.Node, type_: Type) -> Type:
        if isinstance(target, nodes.Tuple):
            for item in target.items:
                self.bind(item, ANY)
        elif not isinstance(target, nodes.Name):
            self.refuse(target, "", "only a plain name can be set")
        elif target.name in _RESERVED:
            self.refuse(target, target.name, f"`{target.name}` already has a meaning", "Pick another name.")
        else:
            self.variables[target.name] = unify(self.variables.get(target.name, type_), type_)
        return ANY

    def call(self, node: nodes.Call) -> Type:
        for argument in node.args:
            self.visit(argument)
        match node:
            case nodes.Call(node=nodes.Name(name="range"), kwargs=[], dyn_args=None, dyn_kwargs=None):
                return ListOf(NUMBER)
            case nodes.Call(node=nodes.Getattr(attr=name) | nodes.Name(name=name)):
                fix = f"Write `x | {_FILTER_BY_PYTHON_NAME.get(name, name)}`."
                if name not in _FILTER_BY_PYTHON_NAME and name not in environment().filters:
                    fix = "Use a filter, as in `x | lower`."
                if name == "split":
                    fix = (
                        "Declare the column as `list` in `dataset.columns`, or cut it with `x | after('…')`."
                    )
                return self.refuse(node.node, name, f"templates cannot call `{name}()`", fix)
        return self.refuse(node, "(", "templates cannot call functions")

    def refuse(self, node: nodes.Node, word: str, message: str, fix: str | None = None) -> Type:
        return self.lookup.report("syntax", message, self.word(word, node.lineno), fix)

    def word(self, text: str, position: int) -> Node:
        """The first `text` from `position` on."""
        start = max(position, self.lookup.source.find(text, position, position + len(text) + 100))
        return Node("literal", text, (), start, min(start + max(1, len(text)), len(self.lookup.source)))

    def span(self, node: nodes.Node) -> Node:
        """Where a name or a path stands; for anything else, where it starts."""
        source = self.lookup.source
        if isinstance(node, nodes.Name):
            return Node("name", node.name, (), node.lineno, node.lineno + len(node.name))
        if not isinstance(node, nodes.Getattr | nodes.Getitem | nodes.Filter):
            return self.word("", node.lineno)
        step = re.compile(r"\.?\s*\w+|\[[^\]]{0,200}\]|").match(source, node.lineno)
        assert step and node.node
        return Node("index", None, (), self.span(node.node).start, step.end())
