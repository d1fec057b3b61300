"""The Lark grammar, and the tree that it builds as it parses."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput
from msgspec.structs import replace

from evalspec.language.expr.nodes import CONSTANTS, MAX_DEPTH, Node
from evalspec.language.expr.problems import Problem, SourceError
from evalspec.language.expr.syntax_errors import syntax_problem
from evalspec.language.expr.values import LONGEST_NUMBER

# Operators of one precedence share a terminal, and the lexer's patterns are written whole: both make the
# tables quicker to build.
GRAMMAR = r"""
?test: either | either IF either ELSE test -> choice
?either: both | either OR both -> logic
?both: negation | both AND negation -> logic
?negation: comparison | NOT negation -> prefix
?comparison: sum | chain
chain: sum _relation sum | chain _relation sum -> longer_chain
_relation: COMPARE | IN | NOT IN | IS | IS NOT
?sum: product | sum SIGN product -> arithmetic
?product: signed | product TIMES signed -> arithmetic
?signed: atom | SIGN signed -> prefix | atom POWER signed -> arithmetic
?atom: NUMBER -> number
    | STRING -> string
    | NAME -> name
    | NAME "(" _inside? ")" -> call
    | "(" _inside ")" -> group
    | "[" _inside? "]" -> bracketed
    | "{" (_pairs ","?)? "}" -> braced
    | atom FIELD -> field
    | atom "[" test "]" -> index
    | atom "[" test? ":" test? "]" -> sliced
_inside: _items | _items "," | comprehension
_items: test | _items "," test
_pairs: test ":" test | _pairs "," test ":" test
comprehension: test loop | comprehension loop -> extended | comprehension filter -> extended
loop: FOR NAME IN either
filter: IF either

IF: "if"
ELSE: "else"
OR: "or"
AND: "and"
NOT: "not"
IN: "in"
IS: "is"
FOR: "for"
COMPARE: /[=!]=|[<>]=?/
SIGN: /[-+]/
POWER.1: "**"
TIMES: /\/\/?|[*%]/
STRING.1: /r?(?:"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*')/
NUMBER.1: /(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?/
NAME: /[^\W\d]\w*/
FIELD: /\.[^\W\d]\w*/
%ignore /\s+/
"""

_ESCAPES = {"\\n": "\n", "\\t": "\t", '\\"': '"', "\\'": "'"}
_MOST_OPERANDS = 500

Children = list[Any]


def parse_with_lark(source: str) -> Node:
    try:
        tree: Any = _parser().parse(source)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        start = len(source) if token is not None and token.type == "$END" else error.pos_in_stream or 0
        raise SourceError(syntax_problem(source, start, start + len(token or " "))) from None
    assert isinstance(tree, Node)
    return tree


@cache
def _parser() -> Lark:
    # Building the tables takes twenty times as long as loading them, so they are kept beside the bytecode.
    bytecode = Path(__file__).with_name("__pycache__")
    return Lark(
        GRAMMAR,
        start="test",
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        maybe_placeholders=False,
        transformer=_Tree(),
        cache=str(bytecode / f"grammar.{sys.implementation.cache_tag}.lark") if bytecode.is_dir() else False,
    )


def _node(kind: str, value: Any, children: Children, parts: Sequence[Node] | None = None) -> Node:
    """A node that spans the children. Its parts are by default those that are no tokens."""
    first, last = children[0], children[-1]
    start = first.start_pos if isinstance(first, Token) else first.start
    end = last.end_pos if isinstance(last, Token) else last.end
    parts = _nodes(children) if parts is None else parts
    depth = max((part.depth for part in parts), default=0) + (len(parts) if kind == "comprehension" else 1)
    if depth > MAX_DEPTH:
        message = f"the expression nests more than {MAX_DEPTH} levels deep"
        raise SourceError(Problem("limit", message, start or 0, end or 0, "Split it up."))
    if len(parts) > _MOST_OPERANDS and kind in ("and", "or", "compare"):
        message = f"more than {_MOST_OPERANDS} conditions stand in a row"
        raise SourceError(Problem("limit", message, start or 0, end or 0, "Use `in` or `all(…)` on a list."))
    return Node(kind, value, tuple(parts), start or 0, end or 0, depth)


def _nodes(children: Children) -> list[Node]:
    return [child for child in children if type(child) is Node]


def _operator(children: Children) -> str:
    """`is` is another spelling of `==`, for the constants on which Python's two agree."""
    word, other = children[1], children[-1]
    if word != "is":
        return " ".join(children[1:-1])
    if other.kind != "literal" or type(other.value) not in (bool, type(None)):
        fix = "Write `==` or `!=` to compare, and `has(x)` to test for a value."
        message = "`is` goes with `None`, `True` and `False` only"
        raise SourceError(Problem("syntax", message, word.start_pos, other.end, fix))
    return "!=" if len(children) == 4 else "=="


class _Tree(Transformer[Token, Node]):
    def number(self, children: Children) -> Node:
        token = children[0]
        digits, span = token.replace("_", ""), (token.start_pos, token.end_pos)
        if len(digits) > LONGEST_NUMBER or float(digits) == float("inf"):
            raise SourceError(Problem("limit", "this number is too large", *span))
        if digits.isdigit() and digits[0] == "0" and digits != "0":
            fix = f'For a code, write "{digits}" in quotes.'
            raise SourceError(Problem("syntax", "a number cannot start with 0", *span, fix))
        return _node("literal", int(digits) if digits.isdigit() else float(digits), children)

    def string(self, children: Children) -> Node:
        token = children[0]
        if token[0] == "r":
            return _node("literal", token[2:-1], children)
        text = re.sub(r"\\.", lambda match: _ESCAPES.get(match[0], match[0]), token[1:-1])
        return _node("literal", text, children)

    def name(self, children: Children) -> Node:
        name = str(children[0])
        return (
            _node("literal", CONSTANTS[name], children)
            if name in CONSTANTS
            else _node("name", name, children)
        )

    def field(self, children: Children) -> Node:
        container, token = children
        key = Node("literal", token[1:], (), token.start_pos + 1, token.end_pos)
        return _node("index", None, [container, key])

    def index(self, children: Children) -> Node:
        return _node("index", None, children)

    def sliced(self, children: Children) -> Node:
        bounds = (children[2], children[-2])
        parts = [each if type(each) is Node else _node("literal", None, [each]) for each in bounds]
        return _node("slice", None, children, [children[0], *parts])

    def call(self, children: Children) -> Node:
        name, arguments = str(children[0]), _nodes(children)
        if name in ("min", "max") and len(arguments) > 1:
            arguments = [_node("list", None, arguments)]
        return _node("call", name, children, arguments)

    def group(self, children: Children) -> Node:
        if len(children) > 3:
            return _node("list", None, children)
        inner: Node = children[1]
        return replace(inner, start=children[0].start_pos, end=children[2].end_pos)

    def bracketed(self, children: Children) -> Node:
        # A comprehension that has no brackets of its own starts where its element does.
        inner = children[1]
        if type(inner) is Node and inner.kind == "comprehension" and inner.start == inner.parts[0].start:
            return self.group(children)
        return _node("list", None, children)

    def braced(self, children: Children) -> Node:
        return _node("object", None, children)

    def comprehension(self, children: Children) -> Node:
        return _node("comprehension", None, children)

    def extended(self, children: Children) -> Node:
        return _node("comprehension", None, children, [*children[0].parts, children[1]])

    def loop(self, children: Children) -> Node:
        return _node("loop", str(children[1]), children)

    def filter(self, children: Children) -> Node:
        return _node("filter", None, children)

    def prefix(self, children: Children) -> Node:
        sign, operand = children
        if sign == "not":
            return _node("not", None, children)
        if operand.kind == "literal" and type(operand.value) in (int, float):
            return _node("literal", -operand.value if sign == "-" else operand.value, children, [])
        return _node("sign", str(sign), children)

    def arithmetic(self, children: Children) -> Node:
        return _node("arithmetic", str(children[1]), children)

    def chain(self, children: Children) -> Node:
        return _node("compare", (_operator(children),), children)

    def longer_chain(self, children: Children) -> Node:
        chain, operator = children[0], _operator(children)
        return _node("compare", (*chain.value, operator), children, [*chain.parts, children[-1]])

    def logic(self, children: Children) -> Node:
        kind = str(children[1])
        parts = [part for side in children[::2] for part in (side.parts if side.kind == kind else [side])]
        return _node(kind, None, children, parts)

    def choice(self, children: Children) -> Node:
        return _node("choice", None, children)
