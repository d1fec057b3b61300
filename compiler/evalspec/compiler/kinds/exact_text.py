"""The rule for kinds that compare text, and have the option `exact`."""

from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake
from evalspec.compiler.source.nodes import Node


class ExactTextRules(KindRules):
    def adjust(self) -> None:
        """White space is not blank under `exact`. Without it, `mistakes` has the better advice."""
        for text in self._texts():
            if isinstance(text.value, str) and text.value and (self._is_exact() or text.value.isspace()):
                text.schema = {key: value for key, value in text.schema.items() if key != "x-not-blank"}

    def mistakes(self) -> Iterator[Mistake]:
        for text in () if self._is_exact() else self._texts():
            if isinstance(text.value, str) and text.value.isspace():
                fix = "say what to look for, or add `exact: true` to look for this white space"
                yield Mistake(text, "cannot-fail", "this is blank, so it checks nothing", fix)

    def _is_exact(self) -> bool:
        return self.block.get("exact") is True

    def _texts(self) -> list[Node]:
        return self.block["expected"].items if "expected" in self.block else []
