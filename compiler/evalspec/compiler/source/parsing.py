"""One YAML file to nodes."""

import re

from evalspec.compiler.source.nodes import Node, Source
from evalspec.compiler.source.quoting import AS_MAPPING, explain_line
from evalspec.compiler.workspace import Workspace
from evalspec.datasets.yaml import nodes as yaml_nodes
from evalspec.datasets.yaml.composer import compose
from evalspec.datasets.yaml.lost_text import quoted

_MOST_REPAIRS = 20
_BARE_TEMPLATE = re.compile(r"\{\{[^{}\n]*\}\}")


def parse(workspace: Workspace, source: Source) -> Node | None:
    """A value that YAML cannot read is reported and blanked out, so that the rest is still checked."""
    text = source.text
    for _ in range(_MOST_REPAIRS):
        problems: list[yaml_nodes.YamlError] = []
        try:
            document = compose(text, problems)
        except yaml_nodes.YamlError as error:
            value = _explain(workspace, source, error)
            if value is None:
                _report(workspace, source, error)
                return None
            text = text[: value.start] + "x".ljust(value.end - value.start) + text[value.end :]
            continue
        for problem in problems:
            _report(workspace, source, problem)
        return Node(None, source) if document is None else to_node(document, source)
    return None


def _explain(workspace: Workspace, source: Source, error: yaml_nodes.YamlError) -> Node | None:
    """A mistake can open a quote, so that YAML stumbles only on a later line."""
    if error.code != "syntax":
        return None
    lines = filter(None, (error.line or 1, error.opened_on))
    return next(filter(None, (explain_line(workspace, source, line) for line in lines)), None)


def _report(workspace: Workspace, source: Source, error: yaml_nodes.YamlError) -> None:
    line = error.line or 1
    start = source.offset(line, error.column or 1)
    template = _BARE_TEMPLATE.match(source.text, start)
    if template and error.code == "complex-key":
        workspace.report(
            Node(None, source, start, template.end()), "quoting", AS_MAPPING, quoted(template[0])
        )
        source.muted.add(line)
        return
    code = error.code if error.code in ("duplicate-key", "quoting", "limit") else "yaml"
    workspace.report(Node(None, source, start, start + error.length), code, error.message, error.fix)
    if code == "quoting":
        source.muted.add(line)


def to_node(node: yaml_nodes.Node, source: Source, key: Node | None = None) -> Node:
    converted = Node(None, source, node.start, node.end, key=key)
    if isinstance(node, yaml_nodes.Scalar):
        converted.value, converted.style, converted.written = node.value, node.style, node.text
    elif isinstance(node, yaml_nodes.Sequence):
        converted.value = [to_node(item, source) for item in node.items]
        converted.style = "[" if node.flow else ""
    elif isinstance(node, yaml_nodes.Mapping):
        converted.value = {
            name: to_node(value, source, to_node(node.keys[name], source))
            for name, value in node.values.items()
        }
        converted.style = "{" if node.flow else ""
    return converted
