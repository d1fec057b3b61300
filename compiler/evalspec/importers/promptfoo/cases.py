"""A config's tests, from wherever they are kept, each with `defaultTest` laid under it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.csv_cases import csv_tests
from evalspec.importers.promptfoo.reader import (
    DATA_SUFFIXES,
    LABELS,
    Reader,
    RefusalError,
    number_of,
    parse,
    text_of,
)

_TEST_KEYS = ("description", "vars", "assert", "options", "metadata", "threshold", "providerOutput")
_OPTIONS = (
    *("provider", "transform", "postprocess", "prefix", "suffix"),
    *("disableVarExpansion", "disableDefaultAsserts", "disableConversationVar", "runSerially", "timeout"),
)
_ALL_OR_NOTHING = re.compile(r"(not-)?(i?contains.*|equals|regex|starts-with|is-json|levenshtein|word-count)")


@dataclass
class Case:
    node: Node
    description: str = ""
    variables: dict[str, Node] = field(default_factory=dict)
    assertions: list[Node] = field(default_factory=list)
    """Its own, without those of `defaultTest`."""
    options: dict[str, Node] = field(default_factory=dict)
    metadata: dict[str, Node] = field(default_factory=dict)
    threshold: Node | None = None
    recorded: Node | None = None

    def has_option(self, name: str) -> bool:
        return name in self.options and bool(self.options[name].value)

    @property
    def transform(self) -> Node | None:
        return self.options.get("transform") or self.options.get("postprocess")


def read_cases(reader: Reader, root: Node) -> tuple[Case, list[Case]]:
    """`defaultTest` and the tests. Without tests, promptfoo runs each prompt once."""
    default, cases = Case(root), []
    if "defaultTest" in root:
        with reader.collecting():
            default = _case(reader, reader.followed(root["defaultTest"]))
    for entry in root["tests"].items if root.get("tests") else [root.derive({})]:
        with reader.collecting():
            for node in _tests(reader, entry):
                with reader.collecting():
                    cases.append(_over(default, _case(reader, node)))
    return default, cases


def _over(default: Case, case: Case) -> Case:
    case.variables = default.variables | case.variables
    case.options = default.options | case.options
    case.metadata = default.metadata | case.metadata
    inherited = [] if case.has_option("disableDefaultAsserts") else default.assertions
    _check_threshold(case.threshold or default.threshold, inherited + case.assertions)
    return case


def _check_threshold(threshold: Node | None, assertions: list[Node]) -> None:
    """Only a threshold that needs every check to pass changes nothing."""
    if threshold is None or not assertions:
        return
    bar = number_of(threshold, "`threshold`")
    is_binary = all(_ALL_OR_NOTHING.fullmatch(str(each.get("type"))) for each in assertions)
    if not (is_binary and (bar == 1 or (len(assertions) == 1 and 0 < bar < 1))):
        message = "this `threshold` passes a test by its mean score, and a row needs every check to pass"
        raise RefusalError(threshold.label, message, "remove it, and gate on the share of rows that pass")


def _tests(reader: Reader, entry: Node) -> Iterator[Node]:
    named = entry.entries.get("path", entry)
    if not isinstance(named.value, str):
        yield entry
        return
    if "://" in named.value.removeprefix("file://"):
        raise RefusalError(named, "these tests are not in a local file", "save them as CSV, YAML or JSONL")
    for path in reader.paths(named, named.value):
        with reader.collecting():
            yield from _in_file(reader, named, path)


def _in_file(reader: Reader, named: Node, path: Path) -> list[Node]:
    if path.suffix == ".csv":
        return csv_tests(reader.source(named, path))
    if path.suffix == ".jsonl":
        source = reader.source(named, path)
        return [parse(source, *line.span()) for line in re.finditer(r"\S.*", source.text)]
    if path.suffix not in DATA_SUFFIXES:
        message = f"tests from `{path.name}` are not converted, since no code is run and no workbook read"
        raise RefusalError(named, message, "save them as CSV, YAML or JSONL")
    document = reader.document(named, path)
    return [] if document.value is None else [reader.followed(each) for each in document.items]


def _case(reader: Reader, node: Node) -> Case:
    given = reader.entries(
        node, "a test", _TEST_KEYS + (LABELS if "vars" in node or "assert" in node else ())
    )
    case = Case(node, threshold=given.get("threshold"), recorded=given.get("providerOutput"))
    case.description = " ".join(str(node.get("description") or node.get("name") or "").split())
    case.options = reader.entries(given.get("options"), "a test's `options`", _OPTIONS)
    case.metadata = reader.entries(given.get("metadata"), "`metadata`")
    for part in given["vars"].items if "vars" in given else ():
        for each in _variable_files(reader, part) if isinstance(part.value, str) else [part]:
            reader.entries(each, "`vars`")
            case.variables |= each.entries
    if "assert" in given:
        case.assertions = list(_assertions(reader, given["assert"]))
    return case


def _variable_files(reader: Reader, node: Node) -> list[Node]:
    return [reader.document(node, path) for path in reader.paths(node, text_of(node, "`vars`"))]


def _assertions(reader: Reader, listed: Node) -> Iterator[Node]:
    """A set that needs all its assertions is those assertions."""
    for node in reader.followed(listed).items:
        with reader.collecting():
            node = reader.followed(node)
            if node.get("weight") == 0:
                fix = "remove it, or remove the weight to make it count"
                raise RefusalError(node["weight"].label, "an assertion of `weight: 0` cannot fail", fix)
            if node.get("type") != "assert-set":
                yield node
                continue
            given = reader.entries(
                node, "an assertion set", ("type", "assert", "threshold", "weight", "metric")
            )
            members = list(_assertions(reader, given["assert"])) if "assert" in given else []
            _check_threshold(given.get("threshold"), members)
            yield from members
