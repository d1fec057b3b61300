from evalspec.compiler.kinds.base import KindRules, Score


class Rules(KindRules):
    def score(self) -> Score:
        return "number" if "value" in self.block else "boolean", None
