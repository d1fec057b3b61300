"""Checks that are code, as functions in the suite's own files."""

import json
import re
from typing import Any

from evalspec.compiler.source.javascript_files import source_of
from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion, refuse_secret
from evalspec.importers.promptfoo.graders import rubric_of
from evalspec.importers.promptfoo.inline_code import (
    call_source,
    javascript_function,
    never_returns,
    python_body,
)
from evalspec.importers.promptfoo.modules import Language
from evalspec.importers.promptfoo.providers import Provider
from evalspec.importers.promptfoo.reader import FILE, RefusalError
from evalspec.importers.promptfoo.text_checks import Claim
from evalspec.importers.promptfoo.transforms import Chain

_MISSING_CONTEXT = re.compile(r"""\bcontext(?:\??\.|\[["']|\.get\(["'])(logProbs|trace|provider|test)\b""")


def code_check(
    conversion: Conversion, claim: Claim, language: Language, chain: Chain, about: str, config: Node | None
) -> dict[str, Any]:
    """The claim's value is the code, or names its file. The adapter negates, as a throw fails either way."""
    modules, code = conversion.modules, claim.value
    if not isinstance(code, str) or not code.strip() or code.startswith("package:"):
        raise RefusalError(
            claim.node, f"`{claim.kind}` needs code or a `file://` as its `value`", "give it that"
        )
    file = modules.code_file(claim.node, code) if code.startswith(FILE) else None
    if code.startswith(FILE) and file is None:
        raise RefusalError(claim.node, "this names no JavaScript or Python file", "name such a file")
    language = file.language if file else language
    missing = _MISSING_CONTEXT.search(source_of(file.path) if file else code)
    if missing:
        fix = "use `vars`, `prompt`, `config`, `metadata` or `providerResponse`"
        raise RefusalError(claim.node, f"this code reads `context.{missing[1]}`, which it would not get", fix)
    if not file and never_returns(code if language == "python" else code.rstrip()):
        line = claim.node.source.position(claim.node.start).line
        message = f"the code on line {line} returns no verdict, so it fails every output, as in promptfoo."
        conversion.reader.note(claim.node, f"{message} Add a `return`.")
    options = _options(conversion, claim, language, chain, config)
    if file:
        settings = config.entries.values() if config else ()
        about = " ".join([file.name, *(str(each.plain()) for each in settings)])
        function = modules.function(claim.node, file, "checks", "get_assert")
    elif language == "javascript":
        function = javascript_function(claim.node, code)
    else:
        source = f"@{_decorator(options)}\ndef \0(output, context):\n{python_body(claim.node, code)}"
        return {"type": language, "function": modules.define(language, "checks", about, source)}
    return _defined(conversion, language, about, function, options)


def graded_check(
    conversion: Conversion, claim: Claim, grader: Provider, chain: Chain, about: str
) -> dict[str, Any]:
    """A rubric whose grader is the config's own code."""
    file = conversion.modules.code_file(grader.id, grader.id.value)
    assert file
    rubric, threshold = rubric_of(claim)
    options = _options(
        conversion, claim._replace(threshold=threshold), file.language, chain, grader.options.get("config")
    )
    conversion.reader.note(
        claim.node, "the grader gets another prompt, so check its first verdicts against promptfoo's."
    )
    provider = conversion.modules.function(grader.id, file, "checks", "call_api")
    arguments = [
        provider,
        json.dumps(rubric, ensure_ascii=False),
        *(['"score"'] if threshold is not None else []),
    ]
    function = call_source("graded", arguments, "    " if file.language == "python" else "  ")
    return _defined(conversion, file.language, about, function, options)


def _defined(
    conversion: Conversion, language: Language, about: str, function: str, options: dict[str, str]
) -> dict[str, Any]:
    if language == "python":
        source = f"\0 = {_decorator(options)}({function})"
    else:
        listed = ", ".join(f"{name}: {source}" for name, source in options.items())
        call = call_source("assertion", [function, *([f"{{ {listed} }}"] if listed else [])], "  ")
        source = f"exports.\0 = {call};"
    return {"type": language, "function": conversion.modules.define(language, "checks", about, source)}


def _decorator(options: dict[str, str]) -> str:
    return f"assertion({', '.join(f'{name}={source}' for name, source in options.items())})"


def _options(
    conversion: Conversion, claim: Claim, language: Language, chain: Chain, config: Node | None
) -> dict[str, str]:
    """The adapter's options, as source."""
    for transform in chain:
        if transform.language != language:
            message = f"a {transform.language} transform cannot feed `{claim.kind}`, which runs in {language}"
            raise RefusalError(claim.node, message, "move the transform into the check's own code")
    for path, each in config.walk() if config else ():
        refuse_secret(each, str(path[-1]) if path else "")
    values = {
        "threshold": claim.threshold,
        "negate": claim.negate or None,
        "config": config and config.plain(),
    }
    write = repr if language == "python" else lambda value: json.dumps(value, ensure_ascii=False)
    options = {name: write(value) for name, value in values.items() if value is not None}
    if chain:
        options["transforms"] = f"[{', '.join(each.source(conversion.modules, 'checks') for each in chain)}]"
    return options
