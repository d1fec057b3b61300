from evalspec.compiler.kinds.base import KindRules
from evalspec.compiler.source.nodes import Node
from evalspec.plan import OptionPath


class Rules(KindRules):
    whole_inputs = ("argv",)

    def command_line(self) -> list[Node]:
        return self.block["argv"].items if "argv" in self.block else []

    def is_harness(self, path: OptionPath) -> bool:
        return path[0] == "format" or super().is_harness(path)
