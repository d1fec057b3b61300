from evalspec.compiler.kinds.base import KindRules, Score


class Rules(KindRules):
    def score(self) -> Score:
        return self.block.get("returns", "boolean"), None
