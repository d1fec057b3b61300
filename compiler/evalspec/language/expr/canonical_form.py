"""One spelling for expressions that differ only in layout, so that `diff` sees real changes only."""

from evalspec.language.expr.nodes import Node
from evalspec.language.expr.parser import parse
from evalspec.language.expr.problems import SourceError

_WORDS = {True: "true", False: "false", None: "null"}
_NEEDS_BRACKETS = ("choice", "or", "and", "not", "compare", "arithmetic", "sign")


def canonical(source: str) -> str:
    try:
        return write(parse(source))
    except SourceError:
        return source.strip()


def conjuncts(source: str) -> frozenset[str]:
    """The canonical parts of a top-level `and`."""
    try:
        node = parse(source)
    except SourceError:
        return frozenset([source.strip()])
    return frozenset(map(write, node.parts if node.kind == "and" else [node]))


def write(node: Node) -> str:
    kind, value = node.kind, node.value
    if kind == "literal":
        if type(value) is str:
            return _quoted(value)
        return _WORDS[value] if value is None or type(value) is bool else repr(value)
    parts = [write(part) for part in node.parts]
    operands = [
        f"({text})" if part.kind in _NEEDS_BRACKETS or text[0] == "-" else text
        for part, text in zip(node.parts, parts, strict=True)
    ]
    match kind:
        case "index":
            key = node.parts[1].text or ""
            return operands[0] + (f".{key}" if key.isascii() and key.isidentifier() else f"[{parts[1]}]")
        case "slice":
            return f"{operands[0]}[{parts[1]}:{parts[2]}]"
        case "call":
            return f"{value}({', '.join(parts)})"
        case "list":
            return f"[{', '.join(parts)}]"
        case "object":
            return "{" + ", ".join(map(": ".join, zip(parts[::2], parts[1::2], strict=True))) + "}"
        case "comprehension":
            return f"[{' '.join(parts)}]"
        case "loop":
            return f"for {value} in {operands[0]}"
        case "filter":
            return f"if {operands[0]}"
        case "compare":
            return " ".join([operands[0], *map(" ".join, zip(value, operands[1:], strict=True))])
        case "arithmetic" | "and" | "or":
            return f" {value or kind} ".join(operands)
        case "sign" | "not":
            return (value or "not ") + operands[0]
        case "choice":
            return "{} if {} else {}".format(*operands)
    return str(value)


def _quoted(text: str) -> str:
    if "\\" in text and '"' not in text:
        return f'r"{text}"'
    return '"' + text.replace('"', '\\"') + '"'
