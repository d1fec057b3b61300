from evalspec.compiler.kinds.base import KindRules


class Rules(KindRules):
    whole_inputs = ("args",)
