"""Comprehensions, `all` and `any`, and the budget that bounds one evaluation."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, TypeVar

from evalspec.errors import RowError
from evalspec.language.expr.terms import Frame, Run, Term
from evalspec.language.expr.values import check_size, size_of

MAX_STEPS = 1_000_000
TIME_LIMIT = 5.0

Value = TypeVar("Value")
Step = Callable[[Frame], bool]
"""The body of a loop. True stops the loop, and leaves its variables at the item that did."""

# Keys of the frame. No name in a scope or an expression can be spelt like them.
_SIZE, _STEPS, _DEADLINE = "#size", "#steps", "#deadline"


def spend(frame: Frame, value: Value) -> Value:
    """Counts a new value in full, since lists that share their items can double with each step."""
    frame[_SIZE] = size = frame.get(_SIZE, 0) + size_of(value)
    check_size(size)
    return value


def check_time(frame: Frame) -> float:
    """Gives the deadline. The clock starts at the first step that could be slow."""
    now = monotonic()
    deadline: float = frame.setdefault(_DEADLINE, now + TIME_LIMIT)
    if now > deadline:
        raise RowError(f"the expression took more than {TIME_LIMIT:g} s. Simplify it.")
    return deadline


def loop(slot: object, source: Term, body: Step) -> Step:
    items_of = source.run

    def run(frame: Frame) -> bool:
        items = items_of(frame)
        if type(items) is not list:
            if type(items) is dict and source.path[-1] == "arguments":  # No fault of the agent's.
                raise RowError(f"`{source.label}` is an object. Loop over `keys({source.label})`.")
            raise source.unfit(items, "list")
        if not items:
            return False
        frame[_STEPS] = steps = frame.get(_STEPS, 0) + len(items)
        if steps > MAX_STEPS:
            raise RowError(f"the expression loops more than {MAX_STEPS:,} times. Simplify it.")
        deadline = frame.get(_DEADLINE) or check_time(frame)
        for frame[slot] in items:
            if body(frame):
                return True
            if monotonic() > deadline:
                check_time(frame)
        return False

    return run


def filtered(test: Run, body: Step) -> Step:
    return lambda frame: test(frame) and body(frame)


def collected(element: Run, around: Callable[[Step], Step]) -> Run:
    """A comprehension's list. `around` puts its clauses around a body."""
    slot = object()

    def keep(frame: Frame) -> bool:
        frame[slot].append(spend(frame, element(frame)))
        return False

    loops = around(keep)

    def run(frame: Frame) -> Any:
        frame[slot] = items = []  # type: ignore[var-annotated]
        loops(frame)
        return items

    return run


def quantified(name: str, test: Run, around: Callable[[Step], Step]) -> Run:
    if name == "any":
        return around(test)
    finds_false = around(lambda frame: not test(frame))
    return lambda frame: not finds_false(frame)


def quantified_list(name: str, source: Term) -> Run:
    combine = all if name == "all" else any

    def run(frame: Frame) -> bool:
        items = source.run(frame)
        if type(items) is not list:
            raise source.unfit(items, "list")
        for item in items:
            if type(item) is not bool:
                raise source.unfit(item, "boolean")
        return combine(items)

    return run


def listed(terms: Sequence[Term]) -> Run:
    if all(term.node.kind == "literal" for term in terms):
        constants = [term.node.value for term in terms]
        return lambda frame: constants.copy()
    return lambda frame: [spend(frame, term.run(frame)) for term in terms]


def keyed(terms: Sequence[Term]) -> Run:
    def run(frame: Frame) -> Any:
        fields = {}
        for key, value in zip(terms[::2], terms[1::2], strict=True):
            name = key.run(frame)
            if type(name) is not str:
                raise key.unfit(name, "text")
            fields[spend(frame, name)] = spend(frame, value.run(frame))
        return fields

    return run
