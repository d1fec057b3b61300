"""Rewrites a template's tree so that it runs through a `Rendering`, and compiles it."""

from typing import Any

from jinja2 import TemplateError, nodes
from jinja2.visitor import NodeTransformer

from evalspec.errors import EvalspecError, RowError
from evalspec.language.expr import Problem, Scope
from evalspec.language.expr.nodes import excerpt
from evalspec.language.expr.pattern_sources import MARKS
from evalspec.language.expr.problems import SourceError
from evalspec.language.templates.jinja_parser import lone_expression, parse_template
from evalspec.language.templates.paths import Render
from evalspec.language.templates.patterns import is_alone, unmarked
from evalspec.language.templates.rendering import RENDERING, Rendering
from evalspec.language.templates.sandbox import STEP, environment
from evalspec.language.templates.urls import TRUSTED, finish_url


def compile_jinja(source: str, url: bool, pattern: bool) -> Render:
    tree = parse_template(source)
    keeps_type = not url and lone_expression(source, tree) is not None
    tree = _Rewriter(url, keeps_type, source if pattern else None).visit(tree).set_lineno(1, override=True)
    try:
        template = environment().from_string(tree.set_environment(environment()))
    except (TemplateError, SyntaxError, RecursionError) as error:
        raise SourceError(
            Problem("syntax", f"the template cannot be compiled: {error}", 0, len(source))
        ) from None

    def render(scope: Scope) -> Any:
        rendering = Rendering()
        token = RENDERING.set(rendering)
        try:
            text = "".join(template.root_render_func(template.new_context(scope, shared=True)))
        except EvalspecError:
            raise
        except Exception as error:  # Filters raise whatever Python does on a value of the wrong kind.
            raise RowError(f"the template `{excerpt(source, width=60)}` failed: {error}") from None
        finally:
            RENDERING.reset(token)
        return rendering.value if keeps_type else finish_url(text) if url else text

    return render


def _step(value: nodes.Expr, method: str, *arguments: Any) -> nodes.Expr:
    given = [each if isinstance(each, nodes.Node) else nodes.Const(each) for each in (method, *arguments)]
    return nodes.Filter(value, STEP, given, [], None, None)


def _path(node: nodes.Node) -> tuple[str, ...]:
    match node:
        case nodes.Name():
            return (node.name,)
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            return (*_path(node.node), str(key))
    return ("…",)


def _marked(node: nodes.Expr, source: str) -> nodes.Expr:
    """A row's value in a pattern is literal text, unless the template may have added syntax to it."""
    if isinstance(node, nodes.Filter) and node.name in MARKS:
        return node
    if is_alone(source) or not _is_plain_value(node):
        raise unmarked(source)
    return nodes.Filter(node, "literal", [], [], None, None)


def _is_plain_value(node: nodes.Node | None) -> bool:
    while isinstance(node, nodes.Filter) and not (node.args or node.kwargs or node.name in MARKS):
        node = node.node
    return isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem)


class _Rewriter(NodeTransformer):
    def __init__(self, url: bool, keeps_type: bool, pattern: str | None) -> None:
        self.pattern = pattern
        """The source, if it is that of a regular expression."""
        self.url = url
        self.keeps_type = keeps_type
        self.variables: dict[str, set[str]] = {}

    def roots(self, node: nodes.Node) -> set[str]:
        """The names that a value is made from. What only picks among values is not among them."""
        match node:
            case nodes.Name():
                return self.variables.get(node.name, {node.name})
            case nodes.Getitem():
                return self.roots(node.node)
            case nodes.CondExpr():
                return self.roots(node.expr1) | (self.roots(node.expr2) if node.expr2 else set())
        return set().union(*map(self.roots, node.iter_child_nodes()))

    def bind(self, target: nodes.Node, roots: set[str]) -> None:
        for name in [target, *target.find_all(nodes.Name)]:
            if isinstance(name, nodes.Name):
                self.variables[name.name] = self.variables.get(name.name, set()) | roots

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        if isinstance(node, nodes.If | nodes.CondExpr | nodes.For) and node.test:
            node.test = self.guarded(node.test)  # type: ignore[arg-type]
        match node:
            case nodes.Output():
                node.nodes = [self.output(child) for child in node.nodes]
                return node
            case nodes.Assign():
                # Where the variable is written, it would be escaped whole.
                if self.pattern and not (self.roots(node.node) <= TRUSTED or _is_plain_value(node.node)):
                    raise unmarked(self.pattern)
                self.bind(node.target, self.roots(node.node))
            case nodes.For():
                roots, label = self.roots(node.iter), ".".join(_path(node.iter))
                self.bind(node.target, roots)
                self.generic_visit(node)
                node.iter = _step(node.iter, "loop", label, tuple(roots))  # type: ignore[arg-type]
                return node
            case nodes.Getattr() | nodes.Getitem() if not isinstance(getattr(node, "arg", None), nodes.Slice):
                key = node.attr if isinstance(node, nodes.Getattr) else self.visit(node.arg)
                place = _path(node.node), tuple(self.roots(node.node))
                return _step(self.visit(node.node), "read", key, *place)
            case nodes.Call(node=nodes.Name(name="range")):
                return _step(self.visit(nodes.List(node.args)), "range_list")
            case nodes.Concat():
                return _step(self.visit(nodes.List(node.nodes)), "concatenate")
        self.generic_visit(node)
        match node:
            case nodes.BinExpr() if node.operator not in ("and", "or"):
                return _step(node.left, "operate", node.operator, node.right)
            case nodes.Getitem():  # Left bare, a slice of a constant makes Python print a SyntaxWarning.
                node.node = _step(node.node, "in_time")
                return _step(node, "built")
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load"):
                return _step(node, "built")
            case nodes.Compare():
                relations = tuple(each.op for each in node.ops)
                return _step(node.expr, "compare", relations, *(each.expr for each in node.ops))
            case nodes.Test():
                return _step(node, "in_time")
            case nodes.CondExpr(expr2=None):
                node.expr2 = nodes.Const("")
        return node

    def guarded(self, test: nodes.Expr) -> nodes.Expr:
        """A CSV's `FALSE` is text, and Jinja takes any text for true."""
        match test:
            case nodes.Not():
                test.node = self.guarded(test.node)
            case nodes.And() | nodes.Or():
                test.left, test.right = self.guarded(test.left), self.guarded(test.right)
            case _ if "row" in self.roots(test):
                return _step(test, "truth")
        return test

    def output(self, node: nodes.Expr) -> nodes.Expr:
        if isinstance(node, nodes.TemplateData):
            return _step(nodes.Const(node.data), "write", False)
        if self.pattern and not self.roots(node) <= TRUSTED:
            node = _marked(node, self.pattern)
        escape = self.url and not self.roots(node) <= TRUSTED
        if escape and isinstance(node, nodes.Filter) and node.name == "urlencode" and node.node:
            node = node.node  # It would be encoded twice.
        return (
            _step(self.visit(node), "keep") if self.keeps_type else _step(self.visit(node), "write", escape)
        )
