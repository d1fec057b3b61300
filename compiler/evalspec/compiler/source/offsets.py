"""From an offset in a scalar's value to one in its file, through quotes, escapes and folded lines."""

import re
from collections.abc import Iterator

from evalspec.compiler.source.nodes import WHOLE_FILE, Node

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_ESCAPE_LENGTHS = {"x": 4, "u": 6, "U": 10}
_BLANK_ESCAPES = "nrtvf NLP_\t"


def span(node: Node, start: int, end: int) -> tuple[int, int]:
    """Where a part of a scalar's text is in its file."""
    if node.style == WHOLE_FILE:
        return start, end
    marks = [] if node.is_default else list(_visible_characters(node))
    first, past = (len("".join(node.written[:index].split())) for index in (start, end))
    if not marks:
        return node.start, node.end
    if first >= len(marks):
        return marks[-1][1], marks[-1][1]
    return marks[first][0], marks[min(max(past, first + 1), len(marks)) - 1][1]


def _visible_characters(node: Node) -> Iterator[tuple[int, int]]:
    """YAML only ever folds white space, so the other characters pair up in order with the value's."""
    text, end = node.source.text, node.end
    properties = _PROPERTIES.match(text, node.start, end)
    index = properties.end() if properties else node.start
    if node.style in ("|", ">"):
        index = text.find("\n", index, end) + 1 or end
    elif node.style:
        index, end = index + 1, end - 1
    while index < end:
        length, visible = 1, not text[index].isspace()
        if node.style == "'" and text[index] == "'":
            length = 2
        elif node.style == '"' and text[index] == "\\":
            length = _ESCAPE_LENGTHS.get(text[index + 1], 2)
            visible = text[index + 1] not in f"{_BLANK_ESCAPES}\n"
            if length > 2:
                visible = not chr(int(text[index + 2 : index + length], 16)).isspace()
        if visible:
            yield index, index + length
        index += length
