"""One check to its form, and what remains to be tested of the next check that has the same form."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from evalspec.compiler.build.scorers import build_scorer
from evalspec.compiler.checks.languages import Languages, language
from evalspec.compiler.checks.row_tests import scorer_tests
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.row_checks.places import spell
from evalspec.compiler.schema.applying import apply_schema
from evalspec.compiler.schema.lookup import entry_schema, item_schema
from evalspec.compiler.source.extends import merge
from evalspec.compiler.source.nodes import WHOLE_FILE, Node
from evalspec.compiler.source.python_files import PythonFiles
from evalspec.compiler.workspace import Workspace
from evalspec.datasets.check_forms import can_fill_blank, leaves
from evalspec.language.expr import Type
from evalspec.language.expr.patterns import pattern_problem
from evalspec.language.templates import as_text
from evalspec.plan import OptionPath, Scorer
from evalspec.plan.model import CheckForm
from evalspec.schemas import Schema, kind_schema, kinds

_CHECK = {"type": "object", "x-family": "scorers"}
_LIMITS = frozenset(
    ("enum", "const", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "maxLength")
) | {"uniqueItems", "multipleOf"}


class Surroundings(Struct):
    """What a check takes from its suite."""

    workspace: Workspace
    files: PythonFiles
    defaults: dict[str, Node]
    row_type: Type
    unreported: Mapping[str, list[str]]


class Form:
    def __init__(
        self, suite: Surroundings, example: Any, block: Node, languages: Languages, scorer: Scorer
    ) -> None:
        self.block = block
        self._suite = suite
        self._languages = languages
        self._rules = rules_of(block)
        self._options = scorer.step.options
        nodes = dict(block.walk())
        written = {path: value for path, value in leaves(example) if path in nodes}
        blanks = [path for path, value in written.items() if self._is_blank(nodes, path, value)]
        self._blanks = [nodes[path] for path in blanks]
        self.compiled = CheckForm(example=example, blanks=tuple(blanks), scorer=scorer)
        self.row_tests = list(scorer_tests("", block, is_gated=False, is_paid=True))
        self.respelt = [
            path
            for path, value in written.items()
            if isinstance(value, float | bool) and isinstance(nodes[path].value, str)
        ]
        """Where text is due. The row holds 1.1, also where its file says 1.10."""
        self.borrowed = {
            key: node.plain()
            for key, node in block.entries.items()
            if not node.is_default and (key not in example or _is_from_a_file(node, block))
        }
        """The options that come from `defaults` or from a file, and so can change while no row does."""

    def fill(self, values: list[Any]) -> None:
        for node, value in zip(self._blanks, values, strict=True):
            spell(node, value)
            node.value = node.written if type(node.value) is str else value

    def reads(self) -> set[tuple[str, ...]]:
        """What the expressions in its blanks read, as they were last checked."""
        return {read for node in self._blanks if node.checked for read in node.checked.reads}

    def report_on(self, values: list[Any]) -> None:
        """Reports what is wrong with these values in the blanks, if anything, at no place of theirs."""
        suite = self._suite
        self.fill(values)
        self._languages.second_round(suite.row_type, suite.unreported)
        for node in self._blanks:
            problem = pattern_problem(node.value) if language(node) == "pattern" else None
            if problem:
                suite.workspace.report(node, "regex", problem)
        for mistake in self._rules.mistakes():
            suite.workspace.report(*mistake)

    def _is_blank(self, nodes: dict[OptionPath, Node], path: OptionPath, value: Any) -> bool:
        """What an option could take from the row, its kind can take from a check without being compiled."""
        node = nodes[path]
        if not can_fill_blank(value) or node.value not in (value, as_text(value)):
            return False
        if path == ("description",):
            return True
        # `when` and `cutoff` belong to the scorer, and only its kind's options are filled in.
        if path[0] not in self._options:
            return False
        if self._rules.is_looked_up or "row" not in node.schema.get("x-sees", ()):
            return False
        is_free = all(_LIMITS.isdisjoint(nodes[path[: end + 1]].schema) for end in range(len(path)))
        return is_free and language(node) in ("template", "pattern", "expression")


def compile_check(suite: Surroundings, check: Node) -> Form | None:
    """None if it has a mistake, which is reported."""
    workspace, example = suite.workspace, check.plain()
    problems = workspace.reported
    kind = check.get("type")
    if kind == "row_checks":
        workspace.report(check["type"], "value", "a check cannot hold further checks", "list them beside it")
        return None
    if kind in kinds("scorers"):
        schema = kind_schema("scorers", kind)
        _refuse_connections(workspace, check, schema, kind)
        if kind in suite.defaults:
            check = merge(suite.defaults[kind].copy(), check, schema)
    elif not isinstance(check.value, dict):
        fix = "write a scorer, such as `{type: contains, expected: 30 days}`"
        workspace.report(check, "type", f"a check must be a mapping, not {as_text(example):.60}", fix)
        return None
    check.key = Node("check", check.source, check.start, check.start, written="check")
    block = apply_schema(workspace, check, _CHECK)
    if block is None:
        return None
    languages = Languages(workspace, block)
    languages.first_round()
    languages.second_round(suite.row_type, suite.unreported)
    scorer = build_scorer(workspace, suite.files, block, suite.unreported)
    if scorer.returns == "number" and not block.faulty:
        message = "a check must pass or fail, and this one gives a number"
        workspace.report(block["type"], "conflict", message, "add a `cutoff`, such as `cutoff: {min: 0.8}`")
    return Form(suite, example, block, languages, scorer) if workspace.reported == problems else None


def _refuse_connections(workspace: Workspace, node: Node, schema: Schema, kind: str) -> None:
    """Whoever may edit rows must not be able to send the suite's keys elsewhere."""
    for key, child in list(node.entries.items()):
        option = entry_schema(schema, key)
        if option.get("x-host") or option.get("x-credential"):
            fix = f"move it to `defaults.{kind}` in the suite"
            workspace.report(child.label, "misplaced-key", f"a row's check cannot set `{key}`", fix)
            node.drop(key)
        elif key == "create" and schema is kind_schema("scorers", kind):
            fix = "create the evaluator from a scorer of the suite"
            workspace.report(child.label, "misplaced-key", "a row's check cannot set `create`", fix)
        else:
            _refuse_connections(workspace, child, option, kind)
    for item in node.value if isinstance(node.value, list) else ():
        _refuse_connections(workspace, item, item_schema(schema), kind)


def _is_from_a_file(option: Node, block: Node) -> bool:
    return any(node.style == WHOLE_FILE or node.source is not block.source for _, node in option.walk())
