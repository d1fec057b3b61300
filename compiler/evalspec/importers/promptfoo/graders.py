"""Assertions that ask a model, as `judge` and `similar` scorers."""

from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.models import Model, is_model, read_model
from evalspec.importers.promptfoo.providers import Provider, read_provider
from evalspec.importers.promptfoo.reader import RefusalError
from evalspec.importers.promptfoo.text_checks import Claim

_DEFAULT_MODELS = {"judge": "openai:chat:gpt-6-sol", "similar": "openai:embedding:text-embedding-3-large"}
_FACTUAL = "The answer does not contradict this reference. It may say less or more than it does.\n\n{}"
_RUBRICS = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "The answer meets this requirement: {}",
    "factuality": _FACTUAL,
    "model-graded-factuality": _FACTUAL,
}
_SCALE = "Rate how well the answer meets this, from 0 (not at all) to 1 (fully).\n\n"
_MEAN = "Rate each of these from 0 (not met) to 1 (fully met), and give the mean.\n\n"
GRADED = (*_RUBRICS, "similar", "similar:cosine")


class Graders:
    def __init__(self, conversion: Conversion) -> None:
        self._conversion = conversion
        self._models: dict[tuple[str, int], Model] = {}
        self.defaults: dict[str, dict[str, Any]] = {}
        """The first grader of each type. A row's checks can name no other server."""

    def own_code(self, kind: str, grader: Node | None) -> Provider | None:
        """The grader, if it is a provider in JavaScript or Python."""
        grader = _of_type("judge", grader)
        if grader is None or kind not in _RUBRICS:
            return None
        provider = read_provider(self._conversion.reader, grader)
        return provider if self._conversion.modules.code_file(provider.id, provider.id.value) else None

    def scorers(self, claim: Claim, grader: Node | None, field: str) -> list[dict[str, Any]]:
        """The claim's value is a template, or a list of them. `field` is the part of the answer to judge."""
        texts = _texts(claim)
        if claim.kind.startswith("similar"):
            cutoff = {"cutoff": {"min": 0.75 if claim.threshold is None else claim.threshold}}
            options = self._options("similar", claim.node, grader)
            return [{"type": "similar", "expected": each} | cutoff | options for each in texts]
        rubric, threshold = rubric_of(claim, field)
        judge: dict[str, Any] = {"type": "judge", "rubric": rubric}
        if threshold is not None:
            judge |= {"range": {"min": 0, "max": 1}, "cutoff": {"min": threshold}}
        message = "judges use evalspec's own prompt, so check their first verdicts against promptfoo's."
        self._conversion.reader.note(claim.node, message)
        return [judge | self._options("judge", claim.node, grader)]

    def _options(self, kind: str, node: Node, grader: Node | None) -> dict[str, Any]:
        """What differs from the defaults."""
        key = kind, id(grader)
        if key not in self._models:
            self._models[key] = self._model(kind, node, grader)
        model = self._models[key]
        # A judge's reply has a format of its own, and one that is cut off is an error.
        body = {name: each for name, each in model.body.items() if name not in ("response_format", "text")}
        options: dict[str, Any] = {"model": model.name} | (
            {"api": model.api} if model.api in ("responses", "anthropic") else {}
        )
        options |= model.connection | ({"body": body} if body else {})
        if kind == "judge" and self._conversion.rows.variables & {"expected", "expected_output"}:
            # A judge would be shown these columns, which promptfoo's grader never saw.
            options["expected"] = ""
        first = self.defaults.setdefault(kind, options)
        if any(options.get(name) != first.get(name) for name in ("api", "base_url", "api_key", "headers")):
            fix = "use one server for all graders, and add the other as a suite's scorer after the import"
            raise RefusalError(grader or node, "this grader is on another server than the first one", fix)
        own = {name: each for name, each in options.items() if each != first.get(name)}
        dropped = dict.fromkeys(first.get("body", {}).keys() - body.keys())
        return own | ({"body": body | dict(sorted(dropped.items()))} if dropped else {})

    def _model(self, kind: str, node: Node, grader: Node | None) -> Model:
        reader = self._conversion.reader
        grader = _of_type(kind, grader)
        provider = read_provider(reader, grader) if grader else None
        if provider and not is_model(provider.id.value):
            fix = "name a model, such as `openai:chat:MODEL` with an `apiBaseUrl`"
            raise RefusalError(provider.id, "this grader is not converted", fix)
        model = read_model(self._conversion, provider.id, provider.config) if provider else None
        if model and (model.api == "embedding") == (kind == "similar"):
            return model
        default = _DEFAULT_MODELS[kind]
        reader.note(node, f"no grader is named, so `defaults.{kind}` has promptfoo's for OpenAI, {default}.")
        return read_model(self._conversion, node.derive(default), {})


def rubric_of(claim: Claim, field: str = "") -> tuple[str, float | None]:
    """With the least score that passes, where the rubric asks for a score."""
    texts = [each.strip() for each in _texts(claim)]
    rubric, threshold = _RUBRICS[claim.kind].format(texts[0]), None
    if claim.kind == "g-eval" or (claim.kind == "llm-rubric" and claim.threshold):
        threshold = 0.7 if claim.threshold is None else claim.threshold
        rubric = _MEAN + "\n".join(f"- {each}" for each in texts) if len(texts) > 1 else _SCALE + rubric
    return rubric + (f"\n\nThe answer is JSON. Judge only its `{field}`." if field else ""), threshold


def _texts(claim: Claim) -> list[str]:
    texts = claim.value if isinstance(claim.value, list) else [claim.value]
    if not texts or not all(isinstance(each, str) and each.strip() for each in texts):
        raise RefusalError(claim.node, f"`{claim.kind}` needs a text as its `value`", "give it one")
    if len(texts) > 1 and claim.kind != "g-eval" and not (claim.negate and claim.kind.startswith("similar")):
        raise RefusalError(claim.node, f"`{claim.kind}` with several texts is not converted", "keep one")
    return texts


def _of_type(kind: str, grader: Node | None) -> Node | None:
    if grader and "id" not in grader and grader.entries.keys() & {"text", "embedding"}:
        return grader.entries.get("text" if kind == "judge" else "embedding")
    return grader
