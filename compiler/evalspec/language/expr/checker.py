"""Finds an expression's type and its mistakes, before any row is run."""

from collections.abc import Mapping

from evalspec.language.expr.nodes import CONSTANTS, MAX_DEPTH, free_names
from evalspec.language.expr.parser import parse
from evalspec.language.expr.problems import Checked, Problem, SourceError
from evalspec.language.expr.rules import TypeRules
from evalspec.language.expr.types import ANY, Type

MAX_LETS = 200
_RESERVED = {
    "row",
    "params",
    "env",
    "output",
    "and",
    "or",
    "not",
    "in",
    "is",
    "if",
    "else",
    "for",
    *CONSTANTS,
}


def check(
    source: str, names: Mapping[str, Type], *, expect: Type | None = None, lets: Mapping[str, Checked] = {}
) -> Checked:
    try:
        node = parse(source)
    except SourceError as error:
        return Checked(ANY, (error.problem,))
    rules = TypeRules(source, names, lets)
    type_ = rules.visit(node)
    if expect is not None and not rules.problems:
        rules.expect(node, type_, expect)
    depth = node.depth + rules.let_depth
    if depth > MAX_DEPTH:
        rules.report("limit", f"with its lets, this nests more than {MAX_DEPTH} levels deep", node)
        depth = 0
    return rules.checked(type_, depth)


def check_lets(sources: Mapping[str, str], names: Mapping[str, Type]) -> dict[str, Checked]:
    """Lets may read each other in any order. Each one's problems are in its own entry only."""
    done: dict[str, Checked] = {}

    def refuse(name: str, code: str, message: str, fix: str) -> None:
        done[name] = Checked(ANY, (Problem(code, message, 0, len(sources[name]), fix),))

    if len(sources) > MAX_LETS:
        done = dict.fromkeys(sources, Checked(ANY))
        refuse(next(iter(sources)), "limit", f"there are more than {MAX_LETS} lets", "Split the scorer.")
        return done
    for name in sources:
        if name in _RESERVED or name in names or not name.isidentifier():
            fix = "Pick a name of letters, digits and underscores that has no meaning yet."
            refuse(name, "let-name", f"a let cannot be called `{name}`", fix)
    usable = [name for name in sources if name not in done]
    visible = dict.fromkeys(usable, Checked(ANY))
    needs = {name: sorted(_names_in(sources[name]).intersection(usable)) for name in usable}
    for first in usable:
        chain = [] if first in done else [first]
        while chain:
            name = chain[-1]
            needed = next((each for each in needs[name] if each not in done), None)
            if needed in chain:
                cycle = " → ".join([*chain[chain.index(needed) :], needed])
                refuse(name, "let-cycle", f"these lets depend on themselves: {cycle}", "Break the cycle.")
            elif needed is not None:
                chain.append(needed)
                continue
            else:
                done[name] = check(sources[name], names, lets=visible)
                visible[name] = done[name]
            chain.pop()
    return {name: done[name] for name in sources}


def _names_in(source: str) -> set[str]:
    try:
        return free_names(parse(source))
    except SourceError:
        return set()
