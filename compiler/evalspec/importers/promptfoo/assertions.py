"""An assertion as the scorers that pass the same outputs."""

import json
import re
from typing import Any

from evalspec.compiler.source.nodes import Node, Source
from evalspec.importers.promptfoo.code_checks import code_check, graded_check
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.graders import GRADED, Graders
from evalspec.importers.promptfoo.modules import Language
from evalspec.importers.promptfoo.nunjucks import rendered
from evalspec.importers.promptfoo.reader import (
    DATA_SUFFIXES,
    LABELS,
    RefusalError,
    is_file,
    number_of,
    parse,
    text_of,
)
from evalspec.importers.promptfoo.rows import Row
from evalspec.importers.promptfoo.text_checks import TEXT_CHECKS, Claim, Forms
from evalspec.importers.promptfoo.transforms import PARSE, TRIM, Chain, chain_of
from evalspec.language.templates import is_template

Scorer = dict[str, Any]

# Without a test's `threshold`, a weight changes only a score that decides nothing.
_KEYS = ("type", "value", "threshold", "weight", "metric", "provider", "transform", "config", "description")
_MEASURES = {"latency": ("output.latency", 1000), "cost": ("output.usage.cost", 1)}
_OPERATORS = {"==": "is", "!=": "is not", "!": "not", "<": "below", ">": "above", "<=": "to", ">=": "from"}
_INSTEAD = {
    r"tool|function-call|trajectory": "`tool_calls`",
    r"^context-|relevance|moderation|refusal|classifier|rubric|select-best": "a `judge`",
    r"similar|rouge|bleu|gleu|meteor": "`similar`",
}


class Assertions:
    def __init__(self, conversion: Conversion, chains: set[Chain]) -> None:
        """`chains` holds, for each target, the transforms that it leaves to the checks."""
        self._conversion, self._chains = conversion, chains or {()}
        self.graders = Graders(conversion)

    def varies(self, node: Node, grader: Node | None) -> bool:
        """Whether it takes a row's own values to write the check. A model's rubric stays a template."""
        kind = str(node.get("type")).removeprefix("not-")
        if "value" not in node:
            return False
        if kind in GRADED:
            return bool(self.graders.own_code(kind, node.entries.get("provider") or grader))
        return any(isinstance(each.value, str) and is_template(each.value) for each in node["value"].items)

    def scorers(self, node: Node, row: Row, own_chain: Chain) -> list[Scorer]:
        given = self._conversion.reader.entries(node, "an assertion", _KEYS + LABELS)
        written = text_of(given.get("type", node), "an assertion's `type`")
        kind = written.removeprefix("not-")
        threshold = number_of(given["threshold"], "`threshold`") if "threshold" in given else None
        value = node.entries.get("value")
        claim = Claim(value.label if value else node, kind, None, threshold, kind != written)
        own_chain += chain_of(given.get("transform"))
        if kind in _MEASURES:
            if threshold is None:
                raise RefusalError(node, f"`{kind}` needs a `threshold`", "give it one")
            measure, unit = _MEASURES[kind]
            scorers = [{"type": "expr", "assert": f"{measure} <= {threshold / unit:.12g}"}]
        elif kind in GRADED:
            grader = given.get("provider") or row.case.options.get("provider")
            own_code = self.graders.own_code(kind, grader)
            if own_code:
                claim = claim._replace(value=value and self._filled(self._from_file(value), row))
                about = str(node.get("metric") or row.case.description or kind)
                chain = self._chain(node, own_chain, Forms())
                return [graded_check(self._conversion, claim, own_code, chain, about)]
            texts = self._conversion.templates(self._from_file(value)) if value else None
            scorers = self.graders.scorers(claim._replace(value=texts), grader, self._field(claim, own_chain))
        elif kind in ("javascript", "python"):
            language: Language = "python" if kind == "python" else "javascript"
            code = value and (value.value if is_file(value) else self._filled(value, row))
            about = str(node.get("metric") or node.get("description") or _about(code, row))
            chain, config = self._chain(node, own_chain, Forms()), given.get("config")
            return [code_check(self._conversion, claim._replace(value=code), language, chain, about, config)]
        elif kind in TEXT_CHECKS:
            return [
                self._text_check(claim._replace(value=value and self._expected(kind, value, row)), own_chain)
            ]
        else:
            instead = next((use for name, use in _INSTEAD.items() if re.search(name, kind)), "`python`")
            fix = f"remove it, and check this with {instead} after the import"
            raise RefusalError(given["type"], f"the assertion `{written}` is not converted", fix)
        return [each | ({"negate": True} if claim.negate else {}) for each in scorers]

    def _field(self, claim: Claim, own_chain: Chain) -> str:
        """The part of the answer that the transforms pick for a model to grade, if they pick one."""
        chain = self._chain(claim.node, own_chain, Forms(ignores_trimming=True, ignores_json_layout=True))
        fields = [each.field_path or "" for each in chain if each.code not in (PARSE, TRIM)]
        if fields and (not all(fields) or claim.kind.startswith("similar")):
            fix = "remove the transform, and say in the rubric which part of the answer counts"
            raise RefusalError(claim.node, f"`{claim.kind}` cannot be given a transformed output", fix)
        if fields:
            self._conversion.reader.note(
                claim.node, "a judge sees the whole answer, and is told which field counts."
            )
        return "".join(fields).lstrip(".")

    def _text_check(self, claim: Claim, own_chain: Chain) -> Scorer:
        forms = TEXT_CHECKS[claim.kind](claim)
        chain = self._chain(claim.node, own_chain, forms)
        if forms.scorer and not chain:
            return forms.scorer | ({"negate": True} if claim.negate else {})
        language: Language = "javascript" if forms.javascript else "python"
        subject = "" if isinstance(claim.value, dict) or claim.value is None else json.dumps(claim.value)
        about = f"{'not ' if claim.negate else ''}{claim.kind} {subject}"
        claim = claim._replace(value=forms.javascript or forms.python, threshold=None)
        return code_check(self._conversion, claim, language, chain, about, None)

    def _chain(self, node: Node, own: Chain, forms: Forms) -> Chain:
        """The transforms that can change this check's verdict."""
        harmless = [TRIM] * forms.ignores_trimming + [PARSE] * forms.ignores_json_layout
        chains = {chain + own for chain in self._chains}
        chains = {() if all(each.code in harmless for each in chain) else chain for chain in chains}
        if len(chains) > 1:
            message = "the providers transform their outputs differently, and variants share their checks"
            raise RefusalError(
                node, message, "give them one `transform` and `response_format`, or a config each"
            )
        return chains.pop()

    def _expected(self, kind: str, value: Node, row: Row) -> Any:
        if is_file(value):
            return self._from_file(value).plain()
        if isinstance(value.value, list) and kind != "equals":
            return [self._expected(kind, each, row) for each in value.items]
        expected = self._filled(value, row)
        if kind.endswith("-json") and isinstance(expected, str):
            return parse(Source(value.source.path, expected)).plain()
        return expected

    def _filled(self, value: Node, row: Row) -> Any:
        if isinstance(value.value, list):
            return [
                self._filled(each, row) if isinstance(each.value, str) else each.plain()
                for each in value.items
            ]
        if not isinstance(value.value, str):
            return value.plain()
        return rendered(value, value.value, row.values, self._conversion.rows.variables)

    def _from_file(self, value: Node) -> Node:
        if not is_file(value):
            return value
        loaded = self._conversion.reader.loaded(value)
        return loaded if value.value.endswith(DATA_SUFFIXES) else value.derive(loaded.value.strip())


def _about(code: Any, row: Row) -> str:
    """Words for a function's name: those of its last line if that is the verdict, or else its test's."""
    *before, last = str(code).strip().split("\n")
    if before and row.case.description and not re.fullmatch(r"return [^{]*\w[^{]*", last):
        return row.case.description
    plain = re.sub(r"\b(JSON\.parse|json\.loads|output|context|vars|result|return)\b", " ", last)
    return re.sub(
        "=>|[!=]==?|[<>]=?|^ *!", lambda found: f" {_OPERATORS.get(found[0].strip()[:2], '')} ", plain
    )
