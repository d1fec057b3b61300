"""YAML reads a suite before its two languages do. These are the ways in which it misreads them."""

import re

from evalspec.compiler.nodes import Node, Source
from evalspec.compiler.workspace import Workspace

_ENTRY = re.compile(r"""\s*(?:-\s+)*(?:[\w.-]+:\s+|(?<=-\s))(?P<value>\S.*?)\s*$""")
_LEADING_TEXT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*[^\s#:'"]""")
_ESCAPE = re.compile(r"\\(.)")
_YAML_ESCAPES = '0abtnvfre "/\\NLP_xuU\t'
_LONGEST_LINE = 2_000


def quoted(text: str) -> str:
    """The advice for writing `text` so that YAML hands it over untouched."""
    if "'" in text and not re.search(r'["\\]', text):
        return f'quote it: "{text}"'
    return "quote it: '{}'".format(text.replace("'", "''"))


def explain_syntax_error(workspace: Workspace, source: Source, line: int) -> Node | None:
    """If a value on this line only lacks the right quotes, reports that and returns the value's place."""
    text = source.line(line)
    entry = _ENTRY.match(text) if len(text) < _LONGEST_LINE and line not in source.muted else None
    if entry is None:
        return None
    value = entry["value"]
    start = source.offset(line, entry.start("value") + 1)
    node = Node(value, source, start, start + len(value))
    if value.startswith(("{{", "{%")):
        message = "YAML reads a value that starts with `{` as a mapping"
    elif _LEADING_TEXT.match(value):
        message = "YAML ends this value at its first closing quote"
    elif value[0] == value[-1] == '"' and set(_ESCAPE.findall(value)) - set(_YAML_ESCAPES):
        message, value = "in double quotes, YAML takes a backslash as its own escape", _undoubled(value)
    elif value[0] == "[" and re.search(r"\sfor\s.+\sin\s|\]\s*(==|!=|\+|in\s)", value):
        message = "YAML reads a value that starts with `[` as a list"
    elif (
        value[0] not in "[{\"'|>&*!#" and re.search(r":(\s|$)", value) and not re.fullmatch(r"[\w-]+:", value)
    ):
        message = "YAML reads `: ` inside this value as the end of a key"
    else:
        return None
    workspace.report(node, "quoting", message, quoted(value))
    source.muted.add(line)
    return node


def check_misread(workspace: Workspace, node: Node) -> bool:
    """Reports text that YAML took for a collection, in a place that takes text."""
    raw, expression = node.raw.strip(), node.schema.get("x-language") in ("expression", "bindings")
    if "\n" in raw or not raw:
        return False
    if node.style == "[" and expression and re.search(r"""^\[[^"'].*\sfor\s.+\sin\s""", raw):
        if isinstance(node.value, list) and "items" in node.schema and "(" in raw.partition(" for ")[0]:
            return False
        message = "YAML reads a value that starts with `[` as a list"
    elif node.style != "{" and node.key is None and any(" " in key or "(" in key for key in node.entries):
        if "properties" in node.schema or "object" in node.schema.get("type", "object"):
            return False
        message = "YAML reads `: ` inside this value as the end of a key"
    else:
        return False
    workspace.report(node, "quoting", message, quoted(raw))
    return True


def check_backspace(workspace: Workspace, node: Node) -> bool:
    if node.style != '"' or (index := node.written.find("\b")) < 0:
        return False
    message = "in double quotes, YAML turns `\\b` into a backspace"
    workspace.report(node, "quoting", message, quoted(_undoubled(node.raw)), (index, index + 1))
    return True


def check_comment_cut(workspace: Workspace, node: Node, *, broken: bool) -> bool:
    """Reports a plain value that lost its end to ` #`. Unless that left it `broken`, real comments pass."""
    if node.style or node.is_default:
        return False
    rest = re.compile(r"[ \t]+#.*" if broken else r"[ \t]+#(?:\d|\{\{).*").match(node.source.text, node.end)
    if rest is None or (broken and not _is_unclosed(node.written)):
        return False
    whole = Node(None, node.source, node.start, rest.end())
    message = "YAML reads ` #` as the start of a comment, and drops the rest"
    workspace.report(whole, "quoting", message, quoted(node.written + rest[0].rstrip()))
    return True


def _is_unclosed(text: str) -> bool:
    return bool(text.count('"') % 2 or text.count("'") % 2 or text.count("{{") > text.count("}}"))


def _undoubled(raw: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", raw[1:-1])
