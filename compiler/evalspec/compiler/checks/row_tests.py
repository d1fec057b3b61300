"""The parts of a suite that read only the row, and so can be tried on every row before a call is made."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from evalspec.compiler.build.steps import is_blank
from evalspec.compiler.build.thresholds import threshold_sections
from evalspec.compiler.checks.languages import expressions, fields_read, is_open_template, roots
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.source.nodes import Node
from evalspec.datasets import Row
from evalspec.datasets.near_labels import near_label_tests
from evalspec.errors import EvalspecError, RowError
from evalspec.language.expr import Scope, compile_condition, compile_expression
from evalspec.language.templates import compile_template
from evalspec.language.templates.paths import split_plain
from evalspec.language.templates.urls import HostFromRowError

Test = Callable[[Scope], Any]

_FIRST_TURN = {"message": "", "messages": [], "index": 0, "conversation_id": ""}


class RowTest(Struct, eq=False):
    node: Node
    test: Test
    """Says whether the row matches, or raises."""
    unmatched: tuple[str, str] | None = None
    """The code and the message for when no row does."""
    until_match: bool = False
    """One match is all that it asks."""
    matched: bool = False
    failure: tuple[Row, EvalspecError] | None = None


def row_tests(root: Node, params: Mapping[str, Any]) -> Iterator[RowTest]:
    for node in expressions(root):
        yield from (RowTest(node, test) for test in near_label_tests(node.value, params))
    for name, group in root.section("groups").items():
        yield from _group_tests(name, group)
    yield from _label_tests(root)
    if "target" in root:
        for node in _templates(root["target"]):
            yield RowTest(node, _renders(node))
            if node.schema.get("x-host"):
                yield RowTest(node, _keeps_host(node))
    # A scorer's faults show soon enough in a run that costs nothing.
    is_paid = "target" in root and rules_of(root["target"]).calls() > 0
    gated = {name for _, section in threshold_sections(root) for name in section.entries}
    for name, scorer in root.section("scorers").items():
        yield from scorer_tests(name, scorer, is_gated=name in gated, is_paid=is_paid)


def _is_row_only(node: Node) -> bool:
    return node.checked is not None and not node.checked.problems and roots(node) <= {"row", "params"}


def _group_tests(name: str, group: Node) -> Iterator[RowTest]:
    unmatched = ("empty-group", f"the group `{name}` matches no row")
    where: Test | None = None
    if "where" in group:
        if not _is_row_only(group["where"]):
            return
        where = compile_condition(group.get("where"))
        yield RowTest(group["where"], where, None if "by" in group else unmatched)
    if "by" in group and _is_row_only(group["by"]):
        by = compile_expression(group.get("by"))
        yield RowTest(group["by"], _only_if(where, lambda scope: by(scope) != []), unmatched)


def _label_tests(root: Node) -> Iterator[RowTest]:
    """A label is due only on the rows of its group that its scorer judges."""
    for group, section in threshold_sections(root):
        for scorer, entry in section.entries.items():
            guards = (
                (root.section("groups").get(group or ""), "where"),
                (root.section("scorers").get(scorer), "when"),
            )
            conditions = [block[key] for block, key in guards if block is not None and key in block]
            for _, node in entry.walk():
                if all(map(_is_row_only, (node, *conditions))):
                    test: Test = compile_expression(node.value)
                    for condition in conditions:
                        test = _only_if(compile_condition(condition.value), test)
                    yield RowTest(node, test)


def scorer_tests(name: str, scorer: Node, *, is_gated: bool, is_paid: bool) -> Iterator[RowTest]:
    when: Test | None = None
    if "when" in scorer:
        if not _is_row_only(scorer["when"]):
            return
        when = compile_condition(scorer.get("when"))
        message = f"`when` skips every row, so the threshold of `{name}` has nothing to judge"
        yield RowTest(
            scorer["when"], when, ("skips-all", message) if is_gated else None, until_match=not is_paid
        )
    for node in _templates(scorer) if is_paid else ():
        if _is_row_only(node):
            test = _never_blank(node) if node.schema.get("x-not-blank") else _renders(node)
            yield RowTest(node, _only_if(when, test))


def _templates(block: Node) -> Iterator[Node]:
    for _, node in block.walk():
        # What `setup` will return is not known before the run.
        if is_open_template(node) and node.checked and not (node.checked.problems or "state" in roots(node)):
            yield node


def _only_if(condition: Test | None, test: Test) -> Test:
    """A fault in the condition is left to the condition's own test."""
    if condition is None:
        return test

    def guarded(scope: Scope) -> Any:
        try:
            applies = condition(scope)
        except EvalspecError:
            return False
        return applies and test(scope)

    return guarded


def _renders(node: Node) -> Test:
    """Only rendering tells whether a template copes with a missing value, as with `default`."""
    columns, render = fields_read(node, "row"), compile_template(node.value)
    if _is_row_only(node) and not split_plain(node.value):
        return render
    stand_ins = _stand_ins(node, "x")
    return lambda scope: None not in map(scope["row"].get, columns) or render(scope | stand_ins)


def _keeps_host(node: Node) -> Test:
    """A variable may hold a whole URL, so a template is refused only if that would not save it."""
    render, stand_ins = compile_template(node.value, url=True), _stand_ins(node, "https://x/")

    def test(scope: Scope) -> None:
        try:
            render(scope | stand_ins)
        except RowError as error:
            if isinstance(error, HostFromRowError):
                raise

    return test


def _stand_ins(node: Node, variable: str) -> Scope:
    return {"env": dict.fromkeys(fields_read(node, "env"), variable), "turn": _FIRST_TURN}


def _never_blank(node: Node) -> Test:
    render = compile_template(node.value)

    def test(scope: Scope) -> None:
        if is_blank(render(scope)):
            raise RowError("it is blank, so it checks nothing")

    return test
