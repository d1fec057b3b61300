"""The keys of a config that are not its prompts, providers or tests."""

import re
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.cases import Case
from evalspec.importers.promptfoo.hosts import URL_VARIABLES
from evalspec.importers.promptfoo.reader import Reader, number_of
from evalspec.plan.credentials import is_named_like_credential

_CONVERTED = ("description", "prompts", "providers", "targets", "tests", "defaultTest", "env")
_OPTIONS = ("evaluateOptions", "commandLineOptions")
_WITHOUT_EFFECT = (
    *("$schema", "tags", "metadata", "sharing", "outputPath", "writeLatestResults", "derivedMetrics"),
    *("assertionTemplates", "definitions", "tracing"),
)
_NOT_CONVERTED = ("scenarios", "redteam", "extensions", "nunjucksFilters")
_RUN = {"maxConcurrency": "concurrency", "repeat": "repeats"}
_DISPLAY = (
    "showProgressBar",
    "progressBar",
    "cache",
    "verbose",
    "table",
    "share",
    "write",
    "output",
    "watch",
)


def check_keys(reader: Reader, root: Node) -> None:
    """promptfoo ignores a key that it does not know, and configs keep their YAML anchors under such keys."""
    for key, node in reader.entries(root, "the config").items():
        if key in _NOT_CONVERTED:
            fix = "remove it, and see docs/promptfoo.md for what takes its place"
            reader.refuse(node.label, f"`{key}` is not converted", fix)
        elif key == "derivedMetrics":
            reader.note(node.label, "`derivedMetrics` decide no test, and were left out.")
        elif key not in (*_CONVERTED, *_OPTIONS, *_WITHOUT_EFFECT):
            reader.note(node.label, f"`{key}` is no key of a promptfoo config, and was left out.")


def environment(reader: Reader, root: Node) -> dict[str, Node]:
    variables = reader.entries(root.entries.get("env"), "`env`")
    for name, node in variables.items():
        if name in URL_VARIABLES:
            continue
        if re.match("OPENAI_|ANTHROPIC_|PROMPTFOO_", name) and not is_named_like_credential(name):
            reader.refuse(node.label, f"`{name}` is not converted", "set this in the provider's `config`")
        else:
            reader.note(node, f"{name} was not copied. Set it in the environment, or in `.env`.")
    return variables


def run_settings(reader: Reader, root: Node, cases: list[Case]) -> dict[str, Any]:
    run: dict[str, Any] = {}
    known = (*_RUN, *_DISPLAY, "timeoutMs", "delay")
    for section in _OPTIONS:
        with reader.collecting():
            for key, node in reader.entries(root.entries.get(section), f"`{section}`", known).items():
                if key in _RUN:
                    run[_RUN[key]] = number_of(node, f"`{key}`")
                elif key == "timeoutMs" and node.value:
                    run["timeout"] = number_of(node, "`timeoutMs`") / 1000
                elif key == "delay" and node.value:
                    run["rate_limit"] = round(60_000 / number_of(node, "`delay`"), 3)
    if any(case.has_option("runSerially") for case in cases):
        run["concurrency"] = 1
    return run
