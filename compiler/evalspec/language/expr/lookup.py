"""Checks names and fields against their types. Templates share it."""

from collections.abc import Collection, Iterable, Mapping

from evalspec.language.expr.nodes import Node, excerpt
from evalspec.language.expr.problems import Checked, Problem
from evalspec.language.expr.suggest import advice, did_you_mean
from evalspec.language.expr.types import ANY, Record, Type, known

_NOT_HERE = {
    "output": "Only a scorer's checks see `output`: the agent picks no group, label or reference.",
    "row": "This option is the same for every row. Use `params`.",
    "env": "Only URLs, headers, keys, `args` and `argv` see `env`, which keeps secrets out of results.",
    "params": "Declare it under `params`.",
    "response": "Only the output fields of an `http` target see `response`. Scorers read `output`.",
    "event": "Only the options for a streamed reply see `event`.",
    "turn": "Only a target in a conversation sees `turn`.",
    "state": "Only the templates of a target with `setup` see `state`. Scorers read `output.state`.",
}
_FIELD_WORDS = {"row": "column", "params": "param"}
_MOST_PROBLEMS = 50


class Lookup:
    """Collects the problems and the reads of one source."""

    def __init__(self, source: str, names: Mapping[str, Type]) -> None:
        self.source = source
        self.names = names
        self.problems: list[Problem] = []
        self.reads: set[tuple[str, ...]] = set()
        self.tools: set[str] = set()

    def checked(self, type_: Type, depth: int = 0) -> Checked:
        problems = tuple(sorted(dict.fromkeys(self.problems), key=lambda problem: problem.start))
        return Checked(
            ANY if problems else type_, problems, frozenset(self.reads), frozenset(self.tools), depth
        )

    def report(self, code: str, message: str, at: Node, fix: str | None = None) -> Type:
        """Gives ANY, which fits everywhere, so that one mistake has one message."""
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(Problem(code, message, at.start, at.end, fix))
        return ANY

    def written(self, node: Node) -> str:
        return excerpt(self.source, node.start, node.end, 60)

    def quote(self, node: Node) -> str:
        return f"`{self.written(node)}`"

    def root(self, node: Node, field: str | None, others: Iterable[str] = ()) -> Type:
        """The type of a name from the scope. `field` is what is read of it; `others` are local names."""
        name = node.value
        if name == "env" and field is None and name in self.names:
            # Secrets are masked by name, so every name must be known before the run.
            return self.report(
                "type", "`env` is read one named variable at a time", node, "Write `env.NAME`."
            )
        if name in self.names:
            self.reads.add((name,) if field is None else (name, field))
            return self.names[name]
        if name in _NOT_HERE:
            return self.report("not-visible", f"`{name}` cannot be read here", node, _NOT_HERE[name])
        if len(self.problems) >= _MOST_PROBLEMS:
            return ANY
        return self.report(
            "unknown-name", f"unknown name `{name}`", node, self._name_advice(name, [*self.names, *others])
        )

    def field(self, container: Type, node: Node, key: Node) -> Type:
        """The type of the field `key` of `node`."""
        name = key.value
        if container == ANY or len(self.problems) >= _MOST_PROBLEMS:
            return ANY
        if not isinstance(container, Record):
            fix = "Pick an item with `[0]`, or loop over them." if container.kind == "list" else None
            if name in ("length", "size", "count"):
                fix = "Write `len(x)`, or in a template `x | length`."
            elif container.kind == "text":
                fix = "If it holds JSON, use `json(x)`, or declare the column as `json` in `dataset.columns`."
            message = f"{self.quote(node)} is {container}, so it has no field `{name}`"
            return self.report("type", message, key, fix)
        if name in container.unreported:
            return self.unreported(name, key)
        if name in container.fields or container.open:
            return known(container.fields.get(name, ANY))
        word = _FIELD_WORDS.get(node.value, "field") if node.kind == "name" else "field"
        message = (
            f"{self.quote(node)} has no field `{name}`" if word == "field" else f"unknown {word} `{name}`"
        )
        close = did_you_mean(name, container.fields)
        fix = advice(name, container.fields, f"{word}s")
        if close and not close.isidentifier():
            fix = f'Did you mean `{self.written(node)}["{close}"]`?'
        return self.report(f"unknown-{word}", message, key, fix)

    def unreported(self, field: str, at: Node) -> Type:
        fix = f"Have the target give `{field}`, or drop this check."
        if field == "state":
            fix = "It is what the `teardown` of a live target returns."
        return self.report("unreported", f"the target does not report `output.{field}`", at, fix)

    def _name_advice(self, name: str, visible: Collection[str]) -> str | None:
        for root, type_ in self.names.items():
            if isinstance(type_, Record) and name in type_.fields:
                return f"Did you mean `{root}.{name}`?"
        if close := did_you_mean(name, [*visible, "true", "false", "None"]):
            return f"Did you mean `{close}`?"
        return f'The names here are {", ".join(visible) or "none"}. For text, write "{name}" in quotes.'
