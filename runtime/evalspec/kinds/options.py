"""A step's options, as values and as functions of a row."""

from collections.abc import Callable
from functools import reduce
from operator import getitem
from typing import Any, TypeVar, cast

from evalspec.errors import RowError
from evalspec.kinds.protocols import Scope
from evalspec.language.expr.patterns import pattern_problem
from evalspec.language.templates import as_text, compile_template
from evalspec.plan import OptionPath, Step

T = TypeVar("T")


class Options:
    def __init__(self, step: Step, constants: Scope, path: OptionPath = ()) -> None:
        self.step = step
        self._constants = constants
        self._path = path
        self.source: Any = reduce(getitem, path, cast(Any, step.options))
        """The options as the plan has them. Expressions are read from here."""

    def __contains__(self, name: str) -> bool:
        return name in self.source

    def __getitem__(self, name: str) -> Any:
        """The value of an option that does not depend on the row."""
        return self.template(name)(self._constants)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def within(self, *path: str | int) -> "Options":
        """The options of a nested block."""
        return Options(self.step, self._constants, self._path + path)

    def template(self, name: str, *, url: bool = False) -> Callable[[Scope], Any]:
        """An option of any shape, with its strings rendered for a row. In a `url`, row values are escaped."""
        return self._compile(self.source[name], (*self._path, name), url)

    def text(self, name: str) -> Callable[[Scope], str]:
        render = self.template(name)
        return lambda scope: as_text(render(scope))

    def pattern(self, name: str) -> Callable[[Scope], str]:
        """A regular expression. A row's values in it are literal text unless they are marked."""
        source = self.source[name]
        if not self.varies(name):
            return lambda scope: str(source)
        render = compile_template(source, pattern=True)

        def checked(scope: Scope) -> str:
            pattern = as_text(render(scope))
            problem = pattern_problem(pattern) if pattern.strip() else "it is blank, so it checks nothing."
            if problem:
                raise RowError(f"the row's `{name}` is unusable: {problem}")
            return pattern

        return checked

    def stand_in(self, name: str, row: dict[str, Any]) -> Any:
        """For an option that is not given, the first value among its `x-default-columns`, if any."""
        values = map(row.get, self.step.default_columns.get(name, ()))
        return next((value for value in values if value is not None), None)

    def parsed(self, name: str, parse: Callable[[Any], T]) -> Callable[[Scope], T]:
        """An option put through `parse`: for each row, or here and now if no row can change it."""
        render = self.template(name)
        if self.varies(name):
            return lambda scope: parse(render(scope))
        value = parse(render(self._constants))
        return lambda scope: value

    def varies(self, name: str) -> bool:
        """Whether an option remains to be rendered. If not, its source is final, whatever it holds."""
        return name in self and self._has_templates((*self._path, name))

    def _has_templates(self, path: OptionPath) -> bool:
        return any(template[: len(path)] == path for template in self.step.templates)

    def _compile(self, value: Any, path: OptionPath, url: bool) -> Callable[[Scope], Any]:
        if not self._has_templates(path):
            return lambda scope: value
        if isinstance(value, dict):
            fields = {key: self._compile(each, (*path, key), url) for key, each in value.items()}
            return lambda scope: {key: render(scope) for key, render in fields.items()}
        if isinstance(value, list):
            items = [self._compile(each, (*path, index), url) for index, each in enumerate(value)]
            return lambda scope: [render(scope) for render in items]
        return compile_template(value, url=url)
