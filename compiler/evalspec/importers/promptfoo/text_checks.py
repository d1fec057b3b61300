"""Assertions on an output's text: as a built-in scorer where one means the same, and else as code."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.csv_cases import comma_separated
from evalspec.importers.promptfoo.nunjucks import literal
from evalspec.importers.promptfoo.patterns import same_pattern
from evalspec.importers.promptfoo.reader import RefusalError
from evalspec.importers.yaml_text import Quoted
from evalspec.language.templates import as_text


class Claim(NamedTuple):
    node: Node
    kind: str
    value: Any
    threshold: float | None
    negate: bool


class Forms(NamedTuple):
    """One check in each form that it has. The code is an expression over `output`."""

    scorer: dict[str, Any] | None = None
    javascript: str | None = None
    python: str | None = None
    ignores_trimming: bool = False
    ignores_json_layout: bool = False


def _js(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _assert(template: str, *texts: str) -> dict[str, Any] | None:
    """An expression's strings have no escapes to speak of, so some texts do not fit in one."""
    if any(re.search(r'[\\"]', each) or not each.isprintable() for each in texts):
        return None
    return {"type": "expr", "assert": template}


def _text(claim: Claim, value: Any) -> str:
    if value is None or value == "" or isinstance(value, dict | list):
        raise RefusalError(claim.node, f"`{claim.kind}` needs a text as its `value`", "give it one")
    return as_text(value)


def _contains(claim: Claim) -> Forms:
    ignores_case, is_any, values = claim.kind.startswith("i"), claim.kind.endswith("-any"), [claim.value]
    if "-" in claim.kind and claim.value:
        values = comma_separated(claim.value) if isinstance(claim.value, str) else claim.value
    texts = [_text(claim, each) for each in (values if isinstance(values, list) and values else [None])]
    sought = [each.lower() if ignores_case else each for each in texts]
    written = [Quoted(literal(each)) for each in texts]
    scorer: dict[str, Any] | None = {
        "type": "contains",
        "expected": written if len(texts) > 1 else written[0],
    }
    if ignores_case and any("ss" in each or "σ" in each or each != each.casefold() for each in sought):
        # `ignore_case` takes ß for ss.
        tests = [f'"{each}" in lower(output.answer)' for each in sought]
        scorer = _assert((" or " if is_any else " and ").join(tests), *sought)
    elif scorer:
        scorer |= {"match": "any" if is_any else "all"} if len(texts) > 1 else {}
        scorer |= ({"ignore_case": True} if ignores_case else {}) | {"exact": True}
    haystack = "text(output).toLowerCase()" if ignores_case else "text(output)"
    code = f"{_js(sought)}.{'some' if is_any else 'every'}((each) => {haystack}.includes(each))"
    return Forms(
        scorer,
        code if len(sought) > 1 else f"{haystack}.includes({_js(sought[0])})",
        ignores_trimming=all(each == each.strip() for each in texts),
        ignores_json_layout=all(re.fullmatch(r"[A-Za-z][\w .'-]*", each, re.ASCII) for each in texts),
    )


def _equals(claim: Claim) -> Forms:
    if isinstance(claim.value, dict | list):
        code = f"isJsonOf(output, {_js(claim.value)})"
        return Forms(None, code, ignores_trimming=True, ignores_json_layout=True)
    if claim.value == "":
        return Forms(_assert("len(output.answer) == 0"), 'text(output) === ""')
    text = _text(claim, claim.value)
    return Forms(
        {"type": "equals", "expected": Quoted(literal(text)), "exact": True}, f"text(output) === {_js(text)}"
    )


def _starts_with(claim: Claim) -> Forms:
    text = _text(claim, claim.value)
    return Forms(
        _assert(f'starts_with(output.answer, "{text}")', text), f"text(output).startsWith({_js(text)})"
    )


def _regex(claim: Claim) -> Forms:
    source = _text(claim, claim.value)
    if re.search(r"(?<!\\)\(\?([a-z]+\)|P<)", source):
        message = "JavaScript cannot read this pattern, so promptfoo fails every output"
        raise RefusalError(claim.node, message, "remove `(?i)` or `(?P<…>`, and put it back after the import")
    pattern = same_pattern(source)
    scorer = {"type": "regex", "pattern": Quoted(literal(pattern)), "exact": True} if pattern else None
    return Forms(scorer, f"new RegExp({_js(source)}).test(text(output))")


def _json(claim: Claim) -> Forms:
    schema = claim.value or None
    if schema is not None and not isinstance(schema, dict):
        raise RefusalError(claim.node, f"the `value` of `{claim.kind}` must be a JSON schema", "give it one")
    code = f"{claim.kind.replace('-', '_')}(output{f', {schema!r}' if schema else ''})"
    if claim.kind == "contains-json":
        return Forms(python=code, ignores_trimming=True, ignores_json_layout=True)
    scorer = {"type": "json", "allow_fence": False} | ({"schema": schema} if schema else {})
    # With a schema, the scorer fails an answer that is no JSON even under `negate`.
    return Forms(
        None if schema and claim.negate else scorer, None if schema else "isJson(output)", code, True, True
    )


def _levenshtein(claim: Claim) -> Forms:
    limit = 5 if claim.threshold is None else claim.threshold
    return Forms(javascript=f"editDistance(text(output), {_js(_text(claim, claim.value))}) <= {limit}")


def _word_count(claim: Claim) -> Forms:
    value = int(claim.value) if isinstance(claim.value, str) and claim.value.isdecimal() else claim.value
    bounds = (
        {"==": value} if not isinstance(value, dict) else {">=": value.get("min"), "<=": value.get("max")}
    )
    bounds = {operator: bound for operator, bound in bounds.items() if bound is not None}
    if not bounds or any(type(each) is not int for each in bounds.values()):
        raise RefusalError(
            claim.node, "`word-count` needs a whole number, or `min` and `max`", "give it that"
        )

    def test(count: str, both: str) -> str:
        return both.join(f"{count} {operator} {bound}" for operator, bound in bounds.items())

    code = test(r"(text(output).match(/\S+/g) ?? []).length", " && ")
    return Forms(_assert(test("len(split(output.answer))", " and ")), code, ignores_trimming=True)


TEXT_CHECKS: dict[str, Callable[[Claim], Forms]] = {
    **{f"{case}contains{many}": _contains for case in ("", "i") for many in ("", "-any", "-all")},
    "equals": _equals,
    "starts-with": _starts_with,
    "regex": _regex,
    "is-json": _json,
    "contains-json": _json,
    "levenshtein": _levenshtein,
    "word-count": _word_count,
}
