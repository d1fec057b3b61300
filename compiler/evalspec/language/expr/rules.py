"""The type of each kind of node."""

from collections.abc import Mapping, Set
from functools import reduce

from evalspec.language.expr.functions import FUNCTIONS, function_advice
from evalspec.language.expr.lookup import Lookup
from evalspec.language.expr.nodes import Node
from evalspec.language.expr.pattern_sources import unmarked_value, with_loop_variable
from evalspec.language.expr.patterns import pattern_problem
from evalspec.language.expr.problems import Checked
from evalspec.language.expr.syntax_errors import python_escape, template_in_text, wrong_case
from evalspec.language.expr.types import (
    ANY,
    BOOLEAN,
    NULL,
    NUMBER,
    OBJECT,
    TEXT,
    TOOL_CALLS,
    ListOf,
    Record,
    Scalar,
    Type,
    comparable,
    either,
    item_type,
    known,
    unify,
)
from evalspec.language.expr.values import kind_of

Operand = tuple[Node, Type]
_VARYING = frozenset(["row", "output"])


class TypeRules(Lookup):
    def __init__(self, source: str, names: Mapping[str, Type], lets: Mapping[str, Checked]) -> None:
        super().__init__(source, names)
        self.lets = lets
        self.let_depth = 0
        self.variables: dict[str, Type] = {}
        self.patterns: list[Node] = []
        self.varying: Set[str] = _VARYING | {
            name for name, let in lets.items() if any(read[0] in _VARYING for read in let.reads)
        }

    def visit(self, node: Node) -> Type:
        type_: Type = getattr(self, f"_{node.kind}")(node)
        return type_

    def expect(self, node: Node, found: Type, wanted: Type) -> None:
        if found == NULL or not comparable(found, wanted):
            message = f"{self.quote(node)} is {found}, but {wanted} is needed here"
            self.report("type", message, node, self._conversion(node, found, wanted.kind))

    def _need(self, node: Node, kinds: str, user: str, found: Type | None = None) -> Type:
        """The node's type, which must be of one of the `kinds`."""
        found = found or self.visit(node)
        if "any" in (kinds, found.kind) or found.kind in kinds:
            return found
        message = f"{user} needs {either(kinds.split())}, but {self.quote(node)} is {found}"
        return self.report("type", message, node, self._conversion(node, found, kinds.split()[0]))

    def _conversion(self, node: Node, found: Type, wanted: str) -> str | None:
        source = self.written(node)
        column = _column(node)
        if column and found == TEXT and wanted in ("number", "boolean", "list"):
            declare = _declare(column, wanted)
            return f'{declare} To test for text, write `{source} != ""`.' if wanted == "boolean" else declare
        if wanted == "boolean" and found.kind in ("text", "list", "number"):
            if node.kind == "literal":
                return 'Write each comparison in full, as in `x == "a" or x == "b"`.'
            if node.kind == "list":
                return "For several conditions, write `all([…])`. An `assert` takes no message."
            size = source if found == NUMBER else f"len({source})"
            return f"Compare it, as in `{size} > 0` or `{size} == 0`."
        if (found.kind, wanted) in (("text", "number"), ("number", "text")):
            return f"Write `{wanted}({source})`."
        return "Write `1 if … else 0`." if (found, wanted) == (BOOLEAN, "number") else None

    def _literal(self, node: Node) -> Type:
        if fix := template_in_text(node.text or ""):
            return self.report("syntax", "an expression does not fill in braces", node, fix)
        escape = python_escape(node.text or "")
        if escape and node not in self.patterns and self.written(node).lstrip("( ")[0] != "r":
            fix = 'Type the character itself, or use `matches(…)`. To mean the backslash, write r"…".'
            return self.report("syntax", f"`{escape}` is no escape here, and stays as typed", node, fix)
        return Scalar(kind_of(node.value))

    def _name(self, node: Node, field: str | None = None) -> Type:
        name = node.value
        if name in self.variables:
            return self.variables[name]
        if name in self.lets and name not in self.names:
            let = self.lets[name]
            self.reads |= let.reads
            self.tools |= let.tools
            self.let_depth = max(self.let_depth, let.depth)
            return let.type
        if name == "output" and field is None and name in self.names:
            return self.report(
                "type", "`output` is read one field at a time", node, "Did you mean `output.answer`?"
            )
        if name == "calls":
            return self.report(
                "unknown-name", "`calls` is a function", node, 'Write `calls()` or `calls("name")`.'
            )
        return self.root(node, field, [*self.lets, *self.variables])

    def _index(self, node: Node) -> Type:
        inner, key = node.parts[:2]
        container = self._name(inner, key.text) if inner.kind == "name" else self.visit(inner)
        if key.text is not None:
            return self.field(container, inner, key)
        container = self._need(inner, "list text object", "an index", container)
        self._need(key, {"any": "text number", "object": "text"}.get(container.kind, "number"), "this index")
        return TEXT if container == TEXT else item_type(container)

    def _slice(self, node: Node) -> Type:
        for bound in node.parts[1:]:
            if not bound.is_null:
                self._need(bound, "number", "a slice")
        return self._need(node.parts[0], "list text", "a slice")

    def _list(self, node: Node) -> Type:
        return ListOf(reduce(unify, [self.visit(part) for part in node.parts], NULL))

    def _object(self, node: Node) -> Type:
        for key, value in zip(node.parts[::2], node.parts[1::2], strict=True):
            self._need(key, "text", "a key")
            self.visit(value)
        return OBJECT

    def _comprehension(self, node: Node) -> Type:
        outer = dict(self.variables), self.varying
        for clause in node.parts[1:]:
            if clause.kind == "filter":
                self._need(clause.parts[0], "boolean", "`if`")
            else:
                self.variables[clause.value] = item_type(self._need(clause.parts[0], "list", "`for`"))
            self.varying = with_loop_variable(clause, self.varying)
        element = self.visit(node.parts[0])
        self.variables, self.varying = outer
        return ListOf(element)

    def _not(self, node: Node) -> Type:
        for part in node.parts:
            self._need(part, "boolean", f"`{node.kind}`")
        return BOOLEAN

    _and = _or = _not

    def _choice(self, node: Node) -> Type:
        self._need(node.parts[1], "boolean", "`if`")
        return unify(self.visit(node.parts[0]), self.visit(node.parts[2]))

    def _sign(self, node: Node) -> Type:
        self._need(node.parts[0], "number", f"`{node.value}`")
        return NUMBER

    def _arithmetic(self, node: Node) -> Type:
        kinds = "number text list" if node.value == "+" else "number"
        left, right = (self._need(part, kinds, f"`{node.value}`") for part in node.parts)
        if node.value in ("/", "//", "%") and node.parts[1].kind == "literal" and node.parts[1].value == 0:
            return self.report("type", "division by zero", node)
        if ANY not in (left, right) and left.kind != right.kind:
            return self._clash("add", node, (node.parts[0], left), (node.parts[1], right))
        return unify(left, right)

    def _compare(self, node: Node) -> Type:
        operands = [(part, self.visit(part)) for part in node.parts]
        for operator, left, right in zip(node.value, operands, operands[1:], strict=False):
            if never := wrong_case(operator, left[0], right[0]):
                self.report(
                    "type", f"{self.quote(never)} can never match", never, "Write it in the same case."
                )
            if operator in ("in", "not in"):
                self._membership(node, left, right)
                continue
            if operator not in ("==", "!="):
                left, right = (
                    (part, self._need(part, "number text", f"`{operator}`", type_))
                    for part, type_ in (left, right)
                )
            if not comparable(left[1], right[1]):
                self._clash("compare", node, left, right)
        return BOOLEAN

    def _membership(self, node: Node, left: Operand, right: Operand) -> None:
        container = self._need(right[0], "list text object", "`in`", right[1])
        if isinstance(container, ListOf):
            if not comparable(left[1], container.item):
                self._clash("compare", node, left, (right[0], container.item), "the items of ")
        elif container != ANY:
            self._need(left[0], "text", f"`in` on {container}", left[1])
            self._not_blank(left[0])

    def _clash(self, verb: str, node: Node, left: Operand, right: Operand, prefix: str = "") -> Type:
        message = (
            f"cannot {verb} {self.quote(left[0])} ({left[1]}) and {prefix}{self.quote(right[0])} ({right[1]})"
        )
        (text, _), (other, other_type) = (left, right) if left[1] == TEXT else (right, left)
        fix, column = None, _column(text)
        if TEXT in (left[1], right[1]) and other_type.kind in ("number", "boolean"):
            fix = "Convert one side with `number(…)` or `text(…)`."
            if text.kind == "literal":
                fix = f"Leave out the quotes, or write `text({self.written(other)})`."
            elif column and not (prefix and text is right[0]):
                fix = _declare(column, other_type.kind)
        elif prefix and right[1] == item_type(TOOL_CALLS) and left[1] == TEXT:
            fix = f"To test for a call, write `len(calls({self.written(text)})) > 0`."
        return self.report("type", message, node, fix)

    def _not_blank(self, node: Node) -> None:
        if node.text == "":
            self.report("type", "every text matches blank text", node, "Give the text to look for.")

    def _call(self, node: Node) -> Type:
        name, arguments = node.value, node.parts
        function = FUNCTIONS.get(name)
        if function is None or not function.accepts(len(arguments)):
            for argument in arguments:
                self.visit(argument)
            if function is None:
                start = node.start + self.source[node.start : node.end].index(name)
                at = Node("name", name, (), start, start + len(name))
                return self.report(
                    "unknown-function", f"unknown function `{name}`", at, function_advice(name)
                )
            message = f"`{name}` does not take {len(arguments)} argument{'s' * (len(arguments) != 1)}"
            return self.report("arguments", message, node, f"Write `{function.usage}`.")
        if name == "get":
            found = self._index(node)
            return known(unify(found, self.visit(arguments[2]))) if len(arguments) > 2 else found
        self.patterns += arguments[1:2] if function.pattern else ()
        types = [
            self._need(each, kinds, f"`{name}`")
            for each, kinds in zip(arguments, function.takes, strict=False)
        ]
        if function.items != "any" and item_type(types[0]).kind not in f"{function.items} any":
            message = (
                f"`{name}` needs each item to be {either(function.items.split())}, but this is {types[0]}"
            )
            return self.report("type", message, arguments[0])
        if function.takes[:2] == ("text", "text") and len(arguments) > 1:
            self._not_blank(arguments[1])
        if function.pattern:
            self._check_pattern(arguments[1])
        if name == "extract" and arguments[2:] and arguments[2].text not in ("first", "last"):
            self.report("arguments", 'the match to take is "first" or "last"', arguments[2])
        if name == "has" and arguments[0].kind not in ("index", "name"):
            self.report(
                "arguments",
                "`has` takes a field or an index",
                arguments[0],
                "Write `has(x.y)` or `has(x[0])`.",
            )
        if name == "calls":
            self._reads_calls(node)
        return function.gives(types[0]) if callable(function.gives) else function.gives

    def _check_pattern(self, node: Node) -> None:
        problem = pattern_problem(node.text) if node.text else None
        value = unmarked_value(node, self.varying)
        if problem:
            self.report("regex", problem, node)
        elif value:
            source = self.written(value)
            fix = f"Write `pattern({source})` for a regular expression, or `literal({source})` for the text."
            self.report("regex", f"`{source}` may be meant as a pattern or as literal text", value, fix)

    def _reads_calls(self, node: Node) -> None:
        output = self.root(Node("name", "output", (), node.start, node.end), "tool_calls")
        if isinstance(output, Record) and "tool_calls" in output.unreported:
            self.unreported("tool_calls", node)
        for argument in node.parts:
            if argument.text == "":
                self.report(
                    "arguments", "the tool's name is blank", argument, "Write `calls()` for every call."
                )
            elif argument.text:
                self.tools.add(argument.text)


def _declare(column: str, kind: str) -> str:
    return f"If the column holds {kind}s, declare it: `columns: {{{column}: {kind}}}` under `dataset`."


def _column(node: Node) -> str | None:
    return node.parts[1].text if node.kind == "index" and node.parts[0].value == "row" else None
