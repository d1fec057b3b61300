"""A compiled node, and whose fault it is when its value is unfit."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from evalspec.errors import EvalspecError, NotProducedError, RowError
from evalspec.language.expr.nodes import Node
from evalspec.language.expr.types import either
from evalspec.language.expr.values import NUMBERS, as_text, describe, read_number

Frame = dict[Any, Any]
"""A copy of the scope that also holds loop variables, computed lets and the budget."""
Run = Callable[[Frame], Any]

# Where a value comes from, as bits. A literal has none.
AGENT = 1
DATA = 2
"""The row, a param or a service's reply."""
LOOSE = 4
"""The agent also chose its type, as with a call's arguments; not so with `len(…)` or the answer."""


class Term(Struct):
    run: Run
    origin: int
    node: Node
    label: str
    """Its source, for messages."""
    parts: tuple["Term", ...] = ()
    results: int = 0
    """1 for a tool's result, 2 for a list of results, and so on."""

    @property
    def is_agents(self) -> bool:
        return self.origin & (AGENT | DATA) == AGENT

    @property
    def path(self) -> tuple[str | None, ...]:
        """Such as ("output", "usage"), however it is spelt and through any lets. None is any other step."""
        if self.node.kind == "name":
            return self.parts[0].path if self.parts else (self.node.value,)
        return (*self.parts[0].path, self.parts[1].node.text) if self.node.kind == "index" else (None,)

    @property
    def is_tool_call(self) -> bool:
        """Of a term that is asked for a call's field: no other value of the agent's has a fixed type."""
        return self.origin & (AGENT | LOOSE) == AGENT

    def check_can_lack(self, result: Any, key: str) -> None:
        """A tool that gives objects gives its errors as text or in a list, where a key only seems absent."""
        if type(result) is str:
            complaint = f"is {describe(result)}, so it cannot be asked for the key `{key:.80}`"
            raise self.fault(f"{complaint}. To search the text, write `text({self.label})`.")
        if type(result) is list and _mentions(result, key):
            raise self.fault(
                f"is {describe(result)}, which has `{key:.80}` only inside an item. To search the text, "
                f"write `text({self.label})`. To compare whole items, write `any(x == … for x in …)`."
            )

    def fault(self, complaint: str) -> EvalspecError:
        return blame(self.origin, f"`{self.label}` {complaint}")

    def unfit(self, value: Any, kinds: str) -> EvalspecError:
        complaint = f"is {describe(value)}, not {either(kinds.split())}"
        chose_type = self.origin & LOOSE or value is None
        return blame(self.origin if chose_type else DATA, f"`{self.label}` {complaint}")


def blame(origin: int, message: str) -> EvalspecError:
    """Only a value that is the agent's alone fails the row. Any doubt is an error, which is no verdict."""
    return NotProducedError(message) if origin & (AGENT | DATA) == AGENT else RowError(message)


def joint_origin(terms: Iterable[Term]) -> int:
    origin = 0
    for term in terms:
        origin |= term.origin
    return origin


def clash(left: Term, a: Any, right: Term, b: Any, *, any_text: bool = False) -> EvalspecError:
    """The fault when `a`, in or of `left`, meets `b`, a value of another kind.

    With `any_text`, a row's text that meets a number is suspect even if it does not look like one.
    """
    message = f"`{left.label}` has {describe(a)} where `{right.label}` has {describe(b)}"
    sides = ((left, a, b), (right, b, a))
    for term, value, _ in sides:
        if value is None and term.origin:
            remedy = "" if term.is_agents else ". Fill it in, or test it with `is not None` first."
            return blame(term.origin, message + remedy)
    for term, value, other in sides:
        if (
            term.origin & DATA
            and type(value) is str
            and (_is_unparsed(value, other) or (any_text and type(other) in NUMBERS))
        ):
            return RowError(
                f"{message}. Declare its type in `dataset.columns`, or convert with number(…) or text(…)."
            )
    if any(term.is_agents and term.origin & LOOSE for term in (left, right)):
        return NotProducedError(message)
    return RowError(f"{message}. Convert one side with number(…) or text(…).")


def _mentions(items: list[Any], word: str) -> bool:
    """In any case, as a whole word or as the last word of a name such as `ValueError`."""
    folded = word.lower()
    texts = [text for text in map(as_text, items) if folded in text.lower()]
    pattern = rf"(?:(?<![\w-])|(?=[A-Z][a-z]))(?i:{re.escape(word)})(?![\w-])"
    return any(re.search(pattern, text) for text in texts)


def _is_unparsed(text: str, other: Any) -> bool:
    """Whether a cell's text looks like the kind of value that it met, so that the agent may well be right."""
    text = text.strip().lower()
    if not text or isinstance(other, (list, dict)):
        return not text or type(other) is list or text[0] == "{"
    if type(other) is bool:
        return text in ("true", "false", "yes", "no", "1", "0")
    return read_number(text.strip("$€£% ").replace(",", "")) is not None
