"""What a judge may answer, and how its reply is read. Nothing here guesses."""

import json
import re
from typing import Any

from evalspec.kinds import Options

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class UnusableReplyError(Exception):
    """Worded to follow "the reply", for the judge and for the user alike."""


class Scale:
    def __init__(self, options: Options) -> None:
        self.choices: dict[str, float] | None = options.get("choices")
        self.range: tuple[float, float] | None = None
        verdict: dict[str, Any]
        if self.choices:
            verdict = {"type": "string", "enum": list(self.choices)}
            self._wanted = "one of " + ", ".join(
                json.dumps(label, ensure_ascii=False) for label in self.choices
            )
        elif "range" in options or options["returns"] == "number":
            bounds = options.get("range", {"min": 0, "max": 1})
            low, high = self.range = bounds["min"], bounds["max"]
            # Without `minimum` and `maximum`, which some providers' structured output refuses.
            verdict = {"type": "number"}
            self._wanted = f"a number from {low} to {high}"
        else:
            verdict = {"type": "boolean"}
            self._wanted = "true or false"
        # No sample reply is shown, because a weak model would copy its verdict.
        self.instruction = (
            'Reply with one JSON object and nothing else. It has two keys, in this order: "reason", a short '
            f'text that weighs the evidence, and "verdict", which is {self._wanted}.'
        )
        self.schema = {
            "type": "object",
            "properties": {"reason": {"type": "string"}, "verdict": verdict},
            "required": ["reason", "verdict"],
            "additionalProperties": False,
        }

    def read(self, text: str) -> tuple[bool | float, str]:
        """The value and the reason of a reply."""
        reply = _only_object(text)
        if "verdict" not in reply:
            raise UnusableReplyError('has no "verdict"')
        verdict, reason = reply["verdict"], reply.get("reason")
        if not isinstance(reason, str):
            raise UnusableReplyError('has no "reason" text')
        # JSON can spell half a surrogate pair, which no report could be written with.
        reason = reason.encode(errors="replace").decode()
        if self.choices:
            if isinstance(verdict, str) and verdict in self.choices:
                return self.choices[verdict], f"{verdict}: {reason}"
        elif self.range:
            if type(verdict) in (int, float) and self.range[0] <= verdict <= self.range[1]:
                return verdict, reason
        elif isinstance(verdict, bool):
            return verdict, reason
        raise UnusableReplyError(f"has a verdict that is not {self._wanted}")


def _only_object(text: str) -> dict[str, Any]:
    """An object amid prose is refused: it may be the agent's own, quoted by a judge that disagrees."""
    for candidate in (text.strip(), text.partition("</think>")[2].strip()):
        fenced = _FENCED.fullmatch(candidate)
        try:
            value = json.loads(
                fenced[1] if fenced else candidate, object_pairs_hook=_one_verdict, strict=False
            )
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            return value
    raise UnusableReplyError("is not a single JSON object")


def _one_verdict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    pairs = [(key.strip().lower(), value) for key, value in pairs]
    if sum(key == "verdict" for key, _ in pairs) > 1:
        raise UnusableReplyError("has more than one verdict")
    return dict(pairs)
