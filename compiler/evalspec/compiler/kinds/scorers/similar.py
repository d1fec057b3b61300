from evalspec.compiler.kinds.base import KindRules, Score
from evalspec.plan import Bounds


class Rules(KindRules):
    def calls(self) -> int:
        return 1 if "model" in self.block else 0

    def score(self) -> Score:
        return "number", Bounds(-1.0 if "model" in self.block else 0.0, 1.0)
