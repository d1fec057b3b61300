"""Valid YAML that silently loses a part of what was typed."""

import re
from collections.abc import Callable

from evalspec.datasets.yaml.nodes import Mapping, Node, Scalar, Sequence

CUT_BY_COMMENT = "YAML reads ` #` as the start of a comment, and drops the rest"
CUT_BY_COMMA = "between braces, YAML ends a value at a comma or a bracket"

# An order number, a template or a pattern. No comment starts like these.
_NO_COMMENT = re.compile(r"[ \t]+#(?:[A-Z-]{0,5}\d|\{\{|\\\w|\[\d).*")
_STRAY_DASH = re.compile(r"\n[ \t]*- ")


def quoted(text: str) -> str:
    """The advice for writing `text` so that YAML hands it over untouched."""
    if "'" in text and not re.search(r'["\\]', text):
        return f'quote it: "{text}"'
    return "quote it: '{}'".format(text.replace("'", "''"))


def _comma_advice(text: str) -> str:
    return "write the number with no comma, or quote it" if re.fullmatch(r"[\d,.]+", text) else quoted(text)


class LostText:
    """Looks at the nodes of one source, and reports each loss with its place."""

    def __init__(self, source: str, report: Callable[[str, str, Node], None]) -> None:
        self.source = source
        self.report = report

    def check_comment(self, node: Scalar) -> None:
        rest = _NO_COMMENT.match(self.source, node.end)
        # With nothing before it, as in `order: #123`, only a lone word is taken for the value.
        if rest and (type(node.value) is str or (not node.text and len(rest[0].split()) == 1)):
            whole = self.source[node.start : rest.end()].strip()
            place = Node(node.line, node.column, node.start, rest.end())
            self.report(CUT_BY_COMMENT, quoted(whole), place)

    def check_dashes(self, sequence: Sequence) -> None:
        for item in sequence.items:
            if (
                isinstance(item, Scalar)
                and not item.style
                and _STRAY_DASH.search(self.source, item.start, item.end)
            ):
                message = "YAML joins the next `- ` to this item, as it is indented further"
                self.report(message, "line up the dashes, or quote the text", item)

    def without_bare_keys(self, mapping: Mapping, children: list[Node]) -> list[Node]:
        """To YAML, `{a: Hi, there}` has a key `there` with no value."""
        kept: list[Node] = []
        cut: dict[Node, int] = {}
        in_template = self.source.startswith("{{", max(mapping.start - 1, 0))
        for key, value in zip(children[::2], children[1::2], strict=True):
            is_bare = isinstance(key, Scalar) and key.end <= value.start == value.end
            if not is_bare or in_template or ":" in self.source[key.end : value.start]:
                kept += key, value
                continue
            last = kept[-1] if kept else None
            if isinstance(last, Scalar) and not last.style and ":" not in self._written(key):
                cut[last] = key.end
            else:
                advice = "write `key: value`, with a space after the colon, or quote the text"
                self.report("between braces, this is a key with no value", advice, key)
        for first, end in cut.items():
            whole = Node(first.line, first.column, first.start, end)
            self.report(CUT_BY_COMMA, _comma_advice(self._written(whole)), whole)
        return kept

    def _written(self, node: Node) -> str:
        return self.source[node.start : node.end]
