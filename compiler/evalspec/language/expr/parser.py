"""Source to tree, once for each source."""

import re
from functools import lru_cache

from evalspec.language.expr.nodes import MAX_LENGTH, ROOTS, Node
from evalspec.language.expr.problems import Problem, SourceError

PLAIN_PATH = rf"(?:{'|'.join(ROOTS)})(?:\.[A-Za-z_][A-Za-z0-9_]*){{0,20}}"


@lru_cache(maxsize=4096)
def parse(source: str) -> Node:
    """Raises SourceError."""
    if len(source) > MAX_LENGTH:
        message = f"the expression is longer than {MAX_LENGTH:,} characters"
        raise SourceError(Problem("limit", message, 0, 1, "Move long lists to `params` or to the dataset."))
    if re.fullmatch(PLAIN_PATH, source):  # A suite with nothing but these need not load Lark.
        return path_node(source)
    from evalspec.language.expr.grammar import parse_with_lark

    return parse_with_lark(source)


def path_node(path: str, start: int = 0) -> Node:
    """The tree of a dotted path that stands at `start` in its source."""
    root, *fields = path.split(".")
    node = Node("name", root, (), start, start + len(root))
    for field in fields:
        key = Node("literal", field, (), node.end + 1, node.end + 1 + len(field))
        node = Node("index", None, (node, key), start, key.end, node.depth + 1)
    return node
