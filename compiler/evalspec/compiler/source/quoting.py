"""YAML reads a suite before its two languages do. These are the ways in which it misreads them."""

import re

from evalspec.compiler.schema.lookup import EXPRESSIONS
from evalspec.compiler.source.nodes import Node, Source
from evalspec.compiler.workspace import Workspace
from evalspec.datasets.yaml.lost_text import CUT_BY_COMMA, CUT_BY_COMMENT, quoted

_ENTRY = re.compile(r"""\s*(?:-\s+)*(?:[\w.-]+:\s+|(?<=-\s))(?P<value>\S.*?)\s*$""")
_FLOW_ENTRY = re.compile(r"[{,]\s*\w+:\s+(?P<value>\S.*?)(?=,\s*\w+:\s|\s*\}\s*(?:#.*)?$)")
_LEADING_TEXT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*[^\s#:'"]""")
_SIGIL = re.compile(r"[@%`]|[*!](?![\w-]+(\s|$)|!)|>=|>\s*\d\S")
_ESCAPE = re.compile(r"\\(.)")
_YAML_ESCAPES = '0abtnvfre "/\\NLP_xuU\t'
_LONGEST_LINE = 2_000

AS_MAPPING = "YAML reads a value that starts with `{` as a mapping"
_AS_LIST = "YAML reads a value that starts with `[` as a list"
_AS_KEY = "YAML reads `: ` inside this value as the end of a key"
_ESCAPED = "in double quotes, YAML takes a backslash as its own escape"


def explain_line(workspace: Workspace, source: Source, line: int) -> Node | None:
    """If a value on this line only lacks the right quotes, reports that and returns the value's place."""
    text = source.line(line)
    entry = _ENTRY.match(text) if len(text) < _LONGEST_LINE and line not in source.muted else None
    if entry is None:
        return None
    in_braces = bool(re.match(r"\{\s*\w+:\s", entry["value"]))
    for found in _FLOW_ENTRY.finditer(text, entry.start("value")) if in_braces else [entry]:
        value, start = found["value"], source.offset(line, found.start("value") + 1)
        if message := _misreading(value, in_braces):
            node = Node(value, source, start, start + len(value))
            workspace.report(
                node, "quoting", message, quoted(_undoubled(value) if message is _ESCAPED else value)
            )
            source.muted.add(line)
            return node
    return None


def _misreading(value: str, in_braces: bool) -> str | None:
    if value.startswith(("{{", "{%")):
        return AS_MAPPING
    if _LEADING_TEXT.match(value):
        return "YAML ends this value at its first closing quote"
    if value[0] == value[-1] == '"' and set(_ESCAPE.findall(value)) - set(_YAML_ESCAPES):
        return _ESCAPED
    if value[0] == "[" and re.search(r"\sfor\s.+\sin\s|\]\s*(==|!=|\+|in\s)", value):
        return _AS_LIST
    if _SIGIL.match(value):
        return f"YAML gives a `{value[0]}` at the start of a value a meaning of its own"
    if value[0] in "[{\"'|>&*!#" or re.fullmatch(r"[\w-]+:(\s+#.*)?", value):
        return None
    if in_braces and re.search(r"[,\[{]", value):
        return CUT_BY_COMMA
    return _AS_KEY if re.search(r":(\s|$)", value) else None


def check_misread(workspace: Workspace, node: Node) -> bool:
    """Reports an expression that YAML took for a list or a mapping."""
    raw = node.raw.strip().partition("\n")[0]
    if node.schema.get("x-language") not in EXPRESSIONS:
        return False
    # A list of conditions may hold a `for` too, but only inside a call.
    if node.style == "[" and re.match(r"\[(?:[^()\"']|\([^()]*\))*\sfor\s", raw):
        workspace.report(node, "quoting", _AS_LIST, quoted(raw))
    elif node.entries and node.style != "{" and node.key is None:
        workspace.report(node, "quoting", _AS_KEY, quoted(raw))
    else:
        return False
    return True


def check_backspace(workspace: Workspace, node: Node) -> bool:
    index = node.written.find("\b")
    if node.style != '"' or index < 0:
        return False
    message = "in double quotes, YAML turns `\\b` into a backspace"
    workspace.report(node, "quoting", message, quoted(_undoubled(node.raw)), (index, index + 1))
    return True


def check_comment_cut(workspace: Workspace, node: Node) -> bool:
    """Reports a plain value that ` #` left with an open quote or brace."""
    rest = re.compile(r"[ \t]+#.*").match(node.source.text, node.end)
    if node.style or node.is_default or rest is None or not _is_unclosed(node.written):
        return False
    whole = Node(None, node.source, node.start, rest.end())
    workspace.report(whole, "quoting", CUT_BY_COMMENT, quoted(node.written + rest[0].rstrip()))
    return True


def check_false_quotes(workspace: Workspace, node: Node) -> bool:
    """Reports marks that look like YAML's own, and are a part of the value."""
    text = node.written
    if not node.style and re.fullmatch(r"[“„‘][^“”]*[”“’]", text):
        workspace.report(node, "quoting", "curly quotes are no quotes to YAML", quoted(text[1:-1]))
    elif node.style in ("|", ">") and text.startswith("- ") and node.schema.get("x-yields") == "boolean":
        message = f"after `{node.style}`, these lines are one expression, and each `-` is a minus"
        workspace.report(node, "quoting", message, f"remove the `{node.style}` to make them a list")
    else:
        return False
    return True


def _is_unclosed(text: str) -> bool:
    return bool(text.count('"') % 2 or text.count("'") % 2 or text.count("{{") > text.count("}}"))


def _undoubled(raw: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", raw[1:-1])
