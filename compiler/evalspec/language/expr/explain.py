"""Says why a condition came out as it did, with the values involved."""

from collections.abc import Iterator
from itertools import islice

from evalspec.errors import EvalspecError
from evalspec.language.expr.terms import Frame, Term
from evalspec.language.expr.values import show

_MOST_VALUES = 5
_MOST_TERMS = 30
_SHOW_THEIR_ARGUMENTS = ("matches", "starts_with", "ends_with", "has", "all", "any")


def explain(term: Term, frame: Frame) -> str:
    """`term` was just false in `frame`, so the variables of an `all(…)` are still at the offending item."""
    values: dict[str, str] = {}
    try:
        if term.node.kind == "and":
            term = _decisive(term, frame, False)
        for shown in islice(_evidence(term, frame, False), _MOST_TERMS):
            if shown.origin and shown.label not in values:
                values[shown.label] = f"{shown.label} = {show(shown.run(frame))}"
                if len(values) == _MOST_VALUES:
                    break
    except EvalspecError:  # Such as the part of `a < b < c` that was never reached.
        pass
    return f"`{term.label}` is false{': ' if values else ''}{', '.join(values.values())}"


def _decisive(term: Term, frame: Frame, outcome: bool) -> Term:
    return next((part for part in term.parts[:-1] if part.run(frame) is outcome), term.parts[-1])


def _evidence(term: Term, frame: Frame, outcome: bool) -> Iterator[Term]:
    kind, name, parts = term.node.kind, term.node.value, term.parts
    if kind == "not":
        yield from _evidence(parts[0], frame, not outcome)
    elif kind in ("and", "or"):
        for part in [_decisive(term, frame, outcome)] if outcome == (kind == "or") else parts:
            yield from _evidence(part, frame, outcome)
    elif kind == "choice":
        holds = parts[1].run(frame)
        yield from _evidence(parts[0 if holds else 2], frame, outcome)
        yield from _evidence(parts[1], frame, holds)
    elif kind == "compare":
        yield from parts
        # A count says little without what was counted, and a sum little without its terms.
        for part in parts:
            if part.node.kind == "arithmetic":
                yield from part.parts
            elif part.node.value == "len" and part.parts and part.parts[0].node.kind in ("name", "index"):
                yield part.parts[0]
    elif kind == "call" and name in ("all", "any") and len(parts) > 1:
        if outcome == (name == "any"):
            inner = list(islice(_evidence(parts[0], frame, outcome), _MOST_VALUES))
            yield from inner
            yield from (each for each in parts[1:] if not any(_reads(shown, each.label) for shown in inner))
        else:
            yield parts[1].parts[0]
    elif kind == "call" and name in _SHOW_THEIR_ARGUMENTS:
        yield from parts
    elif kind == "name" and parts and parts[0].node.kind not in ("index", "name"):
        yield from _evidence(parts[0], frame, outcome)
    else:
        yield term


def _reads(term: Term, variable: str) -> bool:
    return term.label == variable or (term.node.kind == "index" and _reads(term.parts[0], variable))
