"""Checks the suite's templates and expressions.

It takes two rounds. The first knows no column and only finds what is read, which the dataset's reader needs.
The second has the real columns, and reports.
"""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from evalspec.compiler.kinds import rules_of
from evalspec.compiler.schema.lookup import EXPRESSIONS
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.source.params import params_type, render_now
from evalspec.compiler.source.quoting import check_backspace, check_comment_cut, check_false_quotes
from evalspec.compiler.workspace import Workspace
from evalspec.language.expr import (
    ANY,
    BOOLEAN,
    NUMBER,
    TEXT,
    Checked,
    ListOf,
    Record,
    Type,
    check,
    check_lets,
)
from evalspec.language.expr.types import OBJECT, output_type
from evalspec.language.templates import check_template, is_template

_YIELDS = {"boolean": BOOLEAN, "number": NUMBER, "text": TEXT, "list": ListOf(ANY)}
_TURN = Record({"message": TEXT, "messages": ListOf(OBJECT), "index": NUMBER, "conversation_id": TEXT})
_SHELL_VARIABLE = re.compile(r"\$\{([A-Z_]\w*)\}|^\$([A-Z_]+)$")
_NEVER_VARIES = "this reads neither `row` nor `output`, so it is the same for every row"


class _Text(Struct):
    node: Node
    lets: Node | None
    """The bindings that it can read."""
    block: Node | None
    """The target or scorer that it is in."""


class Languages:
    def __init__(self, workspace: Workspace, root: Node) -> None:
        self._workspace = workspace
        self._names: dict[str, Type] = dict.fromkeys(("row", "env"), OBJECT) | {
            "params": params_type(workspace.params),
            "output": output_type(),
            "response": ANY,
            "event": ANY,
        }
        if "target" in root and any(map(root["target"].given, ("turns", "user"))):
            self._names["turn"] = _TURN
        if "target" in root and root["target"].given("setup"):
            self._names["state"] = ANY
        self._texts = list(_texts(root, None, None))
        self._lets: dict[Node, dict[str, Checked]] = {}

    def first_round(self) -> None:
        """Renders the templates that read only params. Every string that is not final then has `checked`."""
        for text in self._texts:
            node = text.node
            if language(node) in EXPRESSIONS:
                node.checked = self._check(text)
            elif is_template(node.value):
                checked = self._check(text)
                is_constant = not checked.problems and all(read[0] == "params" for read in checked.reads)
                if not (is_constant and render_now(self._workspace, node)):
                    node.checked = checked

    def second_round(self, row: Type, unreported: Collection[str]) -> None:
        self._names |= {"row": row, "output": output_type(unreported)}
        self._lets.clear()
        for text in self._texts:
            node = text.node
            if node.checked is not None:
                node.checked = self._check(text)
            problems = node.checked.problems if node.checked else ()
            if check_backspace(self._workspace, node) or check_false_quotes(self._workspace, node):
                continue
            if problems and check_comment_cut(self._workspace, node):
                continue
            if node.checked is not None:
                self._report(text, node.checked)
            elif node.value == node.written:
                self._check_plain_text(text)

    def _visible(self, text: _Text) -> dict[str, Type]:
        sees = () if language(text.node) == "function" else text.node.schema.get("x-sees", ())
        if "row" in sees and text.block and "setup" in text.block.schema.get("properties", ()):
            sees = (*sees, "state")
        return {name: self._names[name] for name in ("params", *sees) if name in self._names}

    def _check(self, text: _Text) -> Checked:
        node, names = text.node, self._visible(text)
        expect = _YIELDS.get(node.schema.get("x-yields", ""))
        if language(node) not in EXPRESSIONS:
            return check_template(node.value, names, expect=expect)
        if text.lets is None:
            return check(node.value, names, expect=expect)
        # A binding that was dropped for a mistake stays known, as a value of any type.
        names |= dict.fromkeys(text.lets.faulty or (), ANY)
        if text.lets not in self._lets:
            self._lets[text.lets] = check_lets(text.lets.plain(), names)
        if language(node) == "bindings":
            return self._lets[text.lets][node.label.written]
        return check(node.value, names, expect=expect, lets=self._lets[text.lets])

    def _report(self, text: _Text, checked: Checked) -> None:
        node = text.node
        for problem in checked.problems:
            message = problem.message + (f", in the default `{node.value}`" if node.is_default else "")
            name = node.value[problem.start : problem.end]
            advice = rules_of(text.block).advice(node, name) if text.block else None
            fix = advice or problem.fix
            self._workspace.report(node, problem.code, message, fix, (problem.start, problem.end))
        is_sound = not checked.problems and not (text.lets and _has_mistakes(text.lets))
        if is_sound and node.schema.get("x-must-vary") and not roots(node) & {"row", "output"}:
            fix = "compare something that the agent produced"
            self._workspace.report(node, "cannot-fail", _NEVER_VARIES, fix)

    def _check_plain_text(self, text: _Text) -> None:
        node, report = text.node, self._workspace.report
        connects = node.schema.get("x-credential") or node.schema.get("x-host")
        shell = _SHELL_VARIABLE.search(node.value) if connects else None
        problems = check_template(node.value, self._visible(text)).problems
        if problems:
            first = problems[0]
            part = None if first.end - first.start == len(node.value) else (first.start, first.end)
            report(node, first.code, first.message, first.fix, part)
        elif shell:
            fix = f"write `{{{{ env.{shell[1] or shell[2]} }}}}`, and quote the value"
            report(node, "bare-path", f"`{shell[0]}` is taken as plain text here", fix, shell.span())
        elif node.schema.get("x-yields") == "list":
            report(node, "type", "this must be a list, not text", f"write [{node.raw.strip()}]")
        elif node.schema.get("x-must-vary"):
            fix = "include what is to be judged, such as {{ output.answer }}"
            report(node, "cannot-fail", _NEVER_VARIES, fix)


def reads(node: Node) -> set[tuple[str, ...]]:
    """All that the expressions and remaining templates in or below a node read."""
    return {read for _, each in node.walk(into_data=False) if each.checked for read in each.checked.reads}


def roots(node: Node) -> set[str]:
    return {read[0] for read in reads(node)}


def fields_read(node: Node, name: str) -> tuple[str, ...]:
    return tuple(sorted({read[1] for read in reads(node) if read[0] == name and len(read) > 1}))


def expressions(block: Node) -> Iterator[Node]:
    """Those in or below a block that have no problem so far."""
    for _, node in block.walk(into_data=False):
        if node.checked and not node.checked.problems and language(node) in EXPRESSIONS:
            yield node


def language(node: Node) -> str:
    return str(node.schema.get("x-language", "template"))


def is_open_template(node: Node) -> bool:
    """Whether the node is a template that is left for the run."""
    return node.checked is not None and language(node) in ("template", "pattern")


def _texts(node: Node, lets: Node | None, block: Node | None) -> Iterator[_Text]:
    if isinstance(node.value, str):
        if not {"enum", "const"} & node.schema.keys() and language(node) not in ("verbatim", "json-schema"):
            yield _Text(node, lets, block)
    elif node.schema.get("x-data"):
        return
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _texts(item, lets, block)
    else:
        own = next((each for each in node.entries.values() if _holds_bindings(each)), lets)
        for key, child in node.entries.items():
            # `when` belongs to the runner, which decides before the kind and its bindings come into play.
            is_when = key == "when" and language(node) != "bindings"
            yield from _texts(child, None if is_when else own, node if node.family else block)


def _holds_bindings(node: Node) -> bool:
    return language(node) == "bindings" and isinstance(node.value, dict)


def _has_mistakes(lets: Node) -> bool:
    return bool(lets.faulty) or any(each.checked and each.checked.problems for each in lets.entries.values())
