import re
from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake
from evalspec.compiler.kinds.patterns import pattern_mistakes

_DIGIT = re.compile(r"\d")
_RANGE = re.compile(r"\d ?(-|to|or) ?\d")


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        if "pattern" in self.block:
            yield from pattern_mistakes(self.block["pattern"])
        expected = self.block.get("expected")
        if not isinstance(expected, str) or "{" in expected:
            return
        if not _DIGIT.search(expected) or _RANGE.search(expected):
            fix = "write one in digits, such as 1250.5; for a range, add `tolerance`"
            yield Mistake(self.block["expected"], "type", "`expected` is not one number", fix)
