"""What a stored judge must be like to fit the scorer that names it."""

import re
from collections.abc import Mapping
from typing import Any

from evalspec.errors import FatalError
from evalspec.providers.orq.connection import Lister, Resource
from evalspec.providers.orq.lists import find

_VARIABLE = re.compile(r"\{\{\s*([A-Za-z_][\w.]*)")
_ALWAYS_SENT = (
    "input.user_query",
    "input.expected_output",
    "input.all_messages",
    "output.response",
    "output.tools_called",
)
_SENT_BY_OPTION = {"input.retrievals": "retrievals", "input.system_instructions": "system"}
# Older spellings, which orq fills in from the same fields.
_OLDER = ("log", "input", "output", "query", "reference", "messages", "retrievals")
_NEWER = {
    "log.input": "input.user_query",
    "log.reference": "input.expected_output",
    "log.retrievals": "input.retrievals",
    "log.messages": "input.all_messages",
    "log.tool_calls": "output.tools_called",
}
_REMEDIES = {"boolean": "leave out `returns` and `choices`", "number": "set `returns: number`"}


async def find_judge(lister: Lister, name: str, options: Mapping[str, Any]) -> Resource | None:
    return await find(lister, "judge", "key" if "key" in options else "_id", name)


def output_type(options: Mapping[str, Any]) -> str:
    """orq's name for the verdicts that the scorer expects."""
    if "choices" in options:
        return "categorical"
    return "number" if "range" in options else str(options["returns"])


def prompt_variables(prompt: str) -> set[str]:
    """Each in today's spelling, to its second step: `input.retrievals` for `input.retrievals.length`."""
    names = (".".join(name.split(".")[:2]) for name in _VARIABLE.findall(prompt))
    return {_NEWER.get(name, name) for name in names}


def check_fit(name: str, judge: Mapping[str, Any], options: Mapping[str, Any]) -> None:
    """`judge` is a stored judge, or the scorer's `create` block."""
    stored, wanted = judge.get("output_type"), output_type(options)
    if stored not in (None, wanted) and (stored, wanted) != ("string", "categorical"):
        remedy = _REMEDIES.get(stored, "give each label a score in `choices`")
        raise FatalError(
            f"the judge `{name}` gives {stored} verdicts, and its scorer expects {wanted} ones: {remedy}."
        )
    labels = (judge.get("categories") or ()) if wanted == "categorical" else ()
    unscored = [label for label in labels if label not in options["choices"]]
    if unscored:
        raise FatalError(f"the judge `{name}` may answer `{unscored[0]}`. Give that a score in `choices`.")
    _check_variables(name, judge.get("prompt") or "", options)


def _check_variables(name: str, prompt: str, options: Mapping[str, Any]) -> None:
    """orq renders a variable that it was not sent as nothing, and the judge answers all the same."""
    given = options.get("variables", {})
    has_own_names = "{%" in prompt or "{{#" in prompt
    for variable in sorted(prompt_variables(prompt)):
        root = variable.partition(".")[0]
        option = _SENT_BY_OPTION.get(variable)
        is_ours = root in ("input", "output") and root != variable
        if variable in _ALWAYS_SENT or variable in given or option in options:
            continue
        if is_ours or not (root in given or root in _OLDER or has_own_names):
            remedy = f"Give the scorer `{option}`" if option else "Mend the prompt, or add it to `variables`"
            raise FatalError(
                f"the judge `{name}` reads `{{{{{variable}}}}}`, which would be empty. {remedy}."
            )
