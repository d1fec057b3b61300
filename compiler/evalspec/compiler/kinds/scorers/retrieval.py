from evalspec.compiler.kinds.base import KindRules, Score
from evalspec.plan import Bounds


class Rules(KindRules):
    def score(self) -> Score:
        return "number", Bounds(0.0, 1.0)
