"""Parses a template so that each node's `lineno` is its offset in the source."""

import re
from collections.abc import Iterator

from jinja2 import TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from evalspec.language.expr import Problem
from evalspec.language.expr.nodes import MAX_DEPTH
from evalspec.language.expr.problems import SourceError
from evalspec.language.templates.sandbox import environment

MAX_TOKENS = 50_000
# Python refuses to compile more than 20 nested blocks.
_DEEPEST_LOOP = 10
_RAW = "To keep braces as they are, put the text between {% raw %} and {% endraw %}."
_TAGS = ("if", "elif", "else", "endif", "for", "endfor", "set")


def parse_template(source: str) -> nodes.Template:
    """Raises SourceError."""
    sandbox = environment()
    parser = Parser(sandbox, "")
    try:
        parser.stream = TokenStream(sandbox.lexer.wrap(_tokens(source)), None, None)
        tree = parser.parse()
    except TemplateSyntaxError as error:
        start = max(0, min(error.lineno, len(source) - 1))
        message = (error.message or "invalid template").rstrip(".")
        raise SourceError(Problem("syntax", message, start, start + 1, _RAW)) from None
    except (RecursionError, ValueError):
        raise SourceError(
            Problem("limit", "the template nests too deeply or has too long a number", 0, 1)
        ) from None
    _check_depth(tree, 0, 0)
    return tree


def lone_expression(source: str, tree: nodes.Template) -> nodes.Expr | None:
    """The expression of a template that is exactly one `{{ … }}`."""
    match tree.body:
        case [nodes.Output(nodes=[only])] if source.startswith("{{") and source.endswith("}}"):
            return only
    return None


def _tokens(source: str) -> Iterator[tuple[int, str, str]]:
    # The lexer drops carriage returns, so a stand-in that it takes for a space keeps the offsets true.
    lexed = source.replace("\r", "\x1f")
    position, after_tag = 0, False
    try:
        for count, (_, kind, text) in enumerate(environment().lex(lexed)):
            start = max(position, lexed.find(text, position))
            position = start + len(text)
            if count > MAX_TOKENS:
                raise SourceError(
                    Problem("limit", f"the template has more than {MAX_TOKENS:,} tokens", start, position)
                )
            if after_tag and kind == "name" and text not in _TAGS:
                fix = "The tags are `if`, `for`, `set` and `raw`."
                raise SourceError(Problem("syntax", f"templates have no `{text}` tag", start, position, fix))
            after_tag = kind == "block_begin" or (after_tag and kind == "whitespace")
            yield start, kind, source[start:position]
    except TemplateSyntaxError as error:
        raise TemplateSyntaxError(re.sub(r" at \d+$", "", error.message or ""), position) from None


def _check_depth(node: nodes.Node, depth: int, loops: int) -> None:
    if depth > MAX_DEPTH or loops > _DEEPEST_LOOP:
        start = node.lineno or 0
        raise SourceError(Problem("limit", "the template nests too deeply", start, start + 1))
    for child in node.iter_child_nodes():
        _check_depth(child, depth + 1, loops + isinstance(child, nodes.For))
