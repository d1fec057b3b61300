"""YAML text to nodes.

The tree is built here from the C parser's events: PyYAML's own composer recurses without a limit, and reads
scalars as YAML 1.1.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import yaml

from evalspec.datasets.model import MAX_DEPTH, TOO_DEEP
from evalspec.datasets.yaml.lost_text import LostText
from evalspec.datasets.yaml.nodes import Mapping, Node, Scalar, Sequence, YamlError, error_at
from evalspec.datasets.yaml.scalars import plain_value

MAX_ALIAS_WEIGHT = 50_000_000
"""What aliases may add to a document, in characters. Each value counts as `NODE_WEIGHT` more."""
NODE_WEIGHT = 100

_CORE_TAG = "tag:yaml.org,2002:"
_TAG_TYPES = {"int": (int,), "float": (float, int), "bool": (bool,), "null": (type(None),)}
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def compose(source: str, problems: list[YamlError] | None = None) -> Node | None:
    """The one document in `source`, or None if there is none. Raises `YamlError`, which has no file yet.

    Given `problems`, faults that leave the rest readable go there instead: of two equal keys the first stays,
    and a mapping with a key that is no scalar (as in an unquoted `{{ x }}`) lacks that entry.
    """
    documents = compose_all(source, problems)
    first, second = next(documents, None), next(documents, None)
    if second is not None:
        raise error_at("documents", "a second YAML document starts here", "remove the `---` above it", second)
    return first


def compose_all(source: str, problems: list[YamlError] | None = None) -> Iterator[Node]:
    """Each document that is not empty."""
    try:
        yield from _Composer(source, problems).documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, source) from None
    except yaml.reader.ReaderError as error:
        before = source[: max(source.find(chr(max(error.character, 0))), 0)]
        raise YamlError(
            f"YAML cannot hold the character U+{error.character:04X}",
            "remove it, or escape it in quotes",
            line=before.count("\n") + 1,
            column=len(before) - before.rfind("\n"),
        ) from None
    except UnicodeError:
        raise YamlError("the text holds an invalid Unicode character", "remove it") from None


def _syntax_error(error: yaml.MarkedYAMLError, source: str) -> YamlError:
    mark, opened = error.problem_mark, error.context_mark
    message = f"invalid YAML: {error.problem}"
    if mark is None:
        return YamlError(message)
    if "nesting depth" in message:  # Newer parsers have a limit of their own, and can reach it first.
        return error_at("limit", *TOO_DEEP, Node(mark.line + 1, mark.column + 1, mark.index, mark.index))
    fix, opened_on = "check the indentation and the quotes", None
    if source.startswith("\t", mark.index):
        message, fix = "invalid YAML: a tab cannot indent", "use spaces"
    elif source.startswith("```", mark.index):
        message, fix = "invalid YAML: this is a Markdown code fence", "remove it"
    elif ":\xa0" in "".join(source.split("\n")[max(mark.line - 1, 0) : mark.line + 1]):
        message = "invalid YAML: a no-break space follows a colon here or on the line above"
        fix = "type a plain space"
    elif opened is not None and opened.line != mark.line:
        opened_on = opened.line + 1
        message += f" ({error.context} that starts on line {opened_on})"
    found = YamlError(message, fix, line=mark.line + 1, column=mark.column + 1)
    found.opened_on = opened_on
    return found


class _Composer:
    def __init__(self, source: str, problems: list[YamlError] | None) -> None:
        self.next_event: Any = _Parser(source).get_event
        self.lost_text = LostText(source, partial(self.report, "quoting"))
        self.problems = problems
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.weight = self.alias_weight = self.deepest = 0

    def documents(self) -> Iterator[Node]:
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors.clear()
                node = self.node(self.next_event(), 1)
                if node.start != node.end:
                    yield node

    def report(self, code: str, message: str, fix: str, node: Node) -> None:
        if self.problems is None:
            raise error_at(code, message, fix, node)
        self.problems.append(error_at(code, message, fix, node))

    def node(self, event: Any, depth: int) -> Node:
        mark = event.start_mark
        place = (mark.line + 1, mark.column + 1, mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), Node(*place), depth)
        weight, deepest = self.weight, self.deepest
        self.weight += NODE_WEIGHT
        self.deepest = depth
        self.check_depth(place)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            text = event.value
            self.weight += len(text)
            node = Scalar(*place, text if event.style else plain_value(text), text, event.style or "")
            if not event.style:
                self.lost_text.check_comment(node)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Sequence(*place, [], bool(event.flow_style))
            node.items.extend(self.children(node, depth))
            self.lost_text.check_dashes(node)
        else:
            node = Mapping(*place, {}, {}, bool(event.flow_style))
            children = list(self.children(node, depth))
            self.fill(node, self.lost_text.without_bare_keys(node, children) if node.flow else children)
        if event.tag:
            self.apply_tag(node, event.tag)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.weight - weight, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def children(self, parent: Node, depth: int) -> Iterator[Node]:
        while not isinstance(event := self.next_event(), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)
        parent.end = cast(yaml.Mark, event.end_mark).index

    def check_depth(self, place: tuple[int, int, int, int]) -> None:
        if self.deepest > MAX_DEPTH:
            raise error_at("limit", *TOO_DEEP, Node(*place))

    def alias(self, name: str, place: Node, depth: int) -> Node:
        if name not in self.anchors:
            message = f"`*{name}` names no complete `&{name}` above it"
            raise error_at("alias", message, "define that first, or quote the text", place)
        node, weight, height = self.anchors[name]
        self.weight += weight
        self.alias_weight += weight
        if self.alias_weight > MAX_ALIAS_WEIGHT:
            limits = f"{MAX_ALIAS_WEIGHT // NODE_WEIGHT:,} values or {MAX_ALIAS_WEIGHT:,} characters"
            raise error_at("limit", f"aliases expand to more than {limits}", "use fewer of them", place)
        self.deepest = max(self.deepest, depth + height)
        self.check_depth((place.line, place.column, place.start, place.end))
        return node

    def fill(self, mapping: Mapping, children: list[Node]) -> None:
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                fix = "put quotes around a value that starts with `{{`"
                self.report("complex-key", "a key must be plain text", fix, mapping if mapping.flow else key)
            elif key.text.startswith("\xa0") and not key.style:
                self.report("quoting", "a no-break space cannot indent", "type plain spaces", key)
            elif key.text == "<<" and not key.style:
                merged += value.items if isinstance(value, Sequence) else [value]
            elif first := mapping.keys.get(key.text):
                message = f"the key {key.text!r} is on line {first.line} and again on line {key.line}"
                self.report("duplicate-key", message, "keep one", key)
            else:
                mapping.keys[key.text], mapping.values[key.text] = key, value
        for other in merged:
            if not isinstance(other, Mapping):
                self.report("merge", "`<<` merges only mappings", "give it one, as in `<<: *name`", other)
                continue
            for name in other.values:
                mapping.keys.setdefault(name, other.keys[name])
                mapping.values.setdefault(name, other.values[name])

    def apply_tag(self, node: Node, tag: str) -> None:
        name = tag.removeprefix(_CORE_TAG)
        if not isinstance(node, Scalar):
            if name == ("map" if isinstance(node, Mapping) else "seq"):
                return
        elif name in ("str", "timestamp"):
            node.value = node.text
            return
        elif type(plain_value(node.text)) in _TAG_TYPES.get(name, ()):
            node.value = plain_value(node.text)
            return
        written = tag.replace(_CORE_TAG, "!!")
        self.report("tag", f"the tag {written!r} cannot be used here", "remove it, or quote the text", node)
