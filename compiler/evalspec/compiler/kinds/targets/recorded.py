from evalspec.compiler.kinds.base import KindRules


class Rules(KindRules):
    is_live = False
