from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake
from evalspec.compiler.kinds.patterns import pattern_mistakes


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        if "pattern" in self.block:
            yield from pattern_mistakes(self.block["pattern"])
