from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        if "@" in self.block.get("agent", ""):
            fix = "give the key alone, and the rest as `version`"
            yield Mistake(self.block["agent"], "value", "`agent` is a key, and takes no `@`", fix)
