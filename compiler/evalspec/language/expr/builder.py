"""Turns a syntax tree into closures, noting where each value comes from."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from evalspec.errors import RowError
from evalspec.language.expr import access, loops, operators
from evalspec.language.expr.functions import FUNCTIONS
from evalspec.language.expr.loops import Step
from evalspec.language.expr.nodes import Node, excerpt
from evalspec.language.expr.operators import condition
from evalspec.language.expr.parser import parse
from evalspec.language.expr.problems import Problem, SourceError
from evalspec.language.expr.terms import AGENT, DATA, LOOSE, Frame, Run, Term, joint_origin

_LOOSE_FIELDS = ("arguments", "result", "data", "messages")
_KEEP_THEIR_ITEMS = ("min", "max", "unique", "sorted", "values")


class Builder:
    """Builds the terms of one source. `lets` is shared by the sources that share a frame."""

    def __init__(self, source: str, let_sources: Mapping[str, str], lets: dict[str, Term | None]) -> None:
        self.source = source
        self.let_sources = let_sources
        self.lets = lets
        self.variables: dict[str, tuple[object, Term]] = {}
        """The frame's key and the list of each loop variable in sight."""

    def build(self, node: Node) -> Term:
        if node.kind in ("name", "index", "call", "comprehension"):
            term: Term = getattr(self, f"_{node.kind}")(node)
            return term
        build = self._nullable if node.kind == "compare" and _tests_for_null(node) else self.build
        parts = [build(part) for part in node.parts]
        value, origin = node.value, joint_origin(parts)
        run: Run
        match node.kind:
            case "literal":
                run = lambda frame: value  # noqa: E731
            case "slice":
                run, origin = access.sliced(*parts), parts[0].origin
            case "list":
                run = loops.listed(parts)
            case "object":
                run = loops.keyed(parts)
            case "compare":
                run, origin = operators.comparison(value, parts), origin & ~LOOSE
            case "arithmetic":
                run = operators.arithmetic(value, parts[0], parts[1], self._label(node))
                origin &= ~(0 if value == "+" else LOOSE)
            case "sign":
                run, origin = operators.signed(value, parts[0]), origin & ~LOOSE
            case "choice":
                then, test, otherwise = parts[0].run, condition(parts[1]), parts[2].run
                run = lambda frame: then(frame) if test(frame) else otherwise(frame)  # noqa: E731
                origin = joint_origin(parts[::2])
            case _:
                run, origin = operators.logic(node.kind, parts), origin & ~LOOSE
        term = self._term(node, run, origin, *parts)
        if node.kind in ("slice", "choice", "arithmetic"):
            term.results = max(part.results for part in parts)
        return term

    def _label(self, node: Node) -> str:
        return excerpt(self.source, node.start, node.end)

    def _term(self, node: Node, run: Run, origin: int, *parts: Term) -> Term:
        return Term(run, origin, node, self._label(node), parts)

    def _is_root(self, node: Node) -> bool:
        return node.kind == "name" and node.value not in self.variables and node.value not in self.let_sources

    def _name(self, node: Node) -> Term:
        name = node.value
        if name in self.variables:
            slot, items = self.variables[name]
            variable = self._term(node, lambda frame: frame[slot], items.origin)
            return replace(variable, results=max(items.results - 1, 0))
        if name in self.let_sources:
            let = self._let(node)
            term = self._term(node, partial(_memoised, f"={name}", let.run), let.origin, let)
            return replace(term, results=let.results)
        return self._term(node, partial(_root, name), AGENT if name == "output" else DATA)

    def _let(self, node: Node) -> Term:
        name = node.value
        if name not in self.lets:
            self.lets[name] = None
            source = self.let_sources[name]
            self.lets[name] = Builder(source, self.let_sources, self.lets).build(parse(source))
        let = self.lets[name]
        if let is None:
            raise SourceError(
                Problem("let-cycle", f"the let `{name}` depends on itself", node.start, node.end)
            )
        return let

    def _index(self, node: Node) -> Term:
        inner = node.parts[0]
        container, key = self.build(inner), self.build(node.parts[1])
        field, label = key.node.text, self._label(node)
        origin = container.origin | (LOOSE if container.origin & AGENT and field in _LOOSE_FIELDS else 0)
        if field is None:
            run = access.computed_index(container, key, label)
        elif self._is_root(inner):
            run = (
                access.output_field(field)
                if inner.value == "output"
                else access.fixed_field(container, key, label, inner.value)
            )
        else:
            slot = (
                self.variables[inner.value][0]
                if inner.kind == "name" and inner.value in self.variables
                else None
            )
            run = access.fixed_field(container, key, label, slot)
        results = 1 if field == "result" and container.is_tool_call else max(container.results - 1, 0)
        return replace(self._term(node, run, origin, container, key), results=results)

    def _nullable(self, node: Node) -> Term:
        """An operand of `== null`. A blank cell or no answer is null; a field the agent left out is not."""
        term = self.build(node)
        if term.origin & AGENT and term.path != ("output", "answer"):
            return term
        return replace(term, run=_lenient(term))

    def _call(self, node: Node) -> Term:
        name, function = node.value, FUNCTIONS.get(node.value)
        if function is None or not function.accepts(len(node.parts)):
            raise SourceError(
                Problem("arguments", f"`{self._label(node)}` fits no function", node.start, node.end)
            )
        if name in ("all", "any") and node.parts[0].kind == "comprehension":
            element, around, bound = self._clauses(node.parts[0])
            run = loops.quantified(name, condition(element), around)
            return self._term(node, run, joint_origin([element, *bound]) & ~LOOSE, element, *bound)
        if name == "get":
            found = self._index(node)
            read, defaults = _lenient(found), [self.build(part) for part in node.parts[2:]]
            default: Run = defaults[0].run if defaults else lambda frame: None
            origin = found.origin | joint_origin(defaults)

            def read_or_default(frame: Frame) -> Any:
                value = read(frame)
                return default(frame) if value is None else value

            term = self._term(node, read_or_default, origin)
            return replace(term, results=found.results)
        parts = [self.build(part) for part in node.parts]
        if name == "calls":
            return self._term(node, access.tool_calls(*parts), AGENT, *parts)
        origin = parts[0].origin
        if name == "json":
            origin |= LOOSE if origin & AGENT else 0
        elif name not in _KEEP_THEIR_ITEMS:
            origin &= ~LOOSE
        if name == "has":
            read = _lenient(parts[0])
            return self._term(
                node, lambda frame: read(frame) is not None, origin, replace(parts[0], run=read)
            )
        run = (
            loops.quantified_list(name, parts[0])
            if name in ("all", "any")
            else operators.call(function, parts)
        )
        if name in ("replace", "join", "text"):
            run = partial(_counted, run)
        return self._term(node, run, origin, *parts)

    def _comprehension(self, node: Node) -> Term:
        element, around, bound = self._clauses(node)
        origin = element.origin or bound[-1].origin & ~LOOSE
        term = self._term(node, loops.collected(element.run, around), origin)
        return replace(term, results=element.results + 1) if element.results else term

    def _clauses(self, node: Node) -> tuple[Term, Callable[[Step], Step], list[Term]]:
        """The element, a function that puts the clauses around a body, and a term for each variable."""
        outer = dict(self.variables)
        layers: list[Callable[[Step], Step]] = []
        bound = []
        for clause in node.parts[1:]:
            term = self.build(clause.parts[0])
            if clause.kind == "filter":
                layers.append(partial(loops.filtered, condition(term)))
                continue
            slot = object()
            self.variables[clause.value] = slot, term
            layers.append(partial(loops.loop, slot, term))
            variable = self._name(Node("name", clause.value, (), 0, 0))
            bound.append(replace(variable, label=clause.value, parts=(term,)))
        element = self.build(node.parts[0])
        self.variables = outer

        def around(body: Step) -> Step:
            for layer in reversed(layers):
                body = layer(body)
            return body

        return element, around, bound


def _tests_for_null(node: Node) -> bool:
    return node.value in (("==",), ("!=",)) and any(part.is_null for part in node.parts)


def _lenient(term: Term, last: bool = True) -> Run:
    """Reads a path as null where a step is missing. What the target does not report stays unknown."""
    kind = term.node.kind
    if kind == "name" and term.parts and term.parts[0].node.kind in ("index", "name"):
        return partial(_memoised, f"?{last}{term.node.value}", _lenient(term.parts[0], last))
    if kind != "index" and not (kind == "call" and term.node.value == "get" and term.parts):
        return term.run
    container, key = term.parts
    if container.node.value == "output" and (
        key.node.text == "tool_calls" or (key.node.text == "messages" and not last)
    ):
        return term.run
    return access.lenient_index(container, _lenient(container, last=False), key)


def _root(name: str, frame: Frame) -> Any:
    if name not in frame:
        raise RowError(f"`{name}` cannot be read here")
    return frame[name]


def _memoised(key: str, run: Run, frame: Frame) -> Any:
    loops.check_time(frame)
    if key not in frame:
        frame[key] = run(frame)
    return frame[key]


def _counted(run: Run, frame: Frame) -> Any:
    return loops.spend(frame, run(frame))
