from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake, Score
from evalspec.compiler.kinds.prompts import file_name_as_prompt
from evalspec.compiler.kinds.scales import has_scale, scale, scale_mistakes
from evalspec.compiler.source.nodes import Node
from evalspec.plan import Bounds


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        yield from file_name_as_prompt(self.block, "rubric")
        yield from scale_mistakes(self.block)

    def advice(self, option: Node, name: str) -> str | None:
        if name == "output" and option is self.block.entries.get("rubric"):
            return (
                'The judge is shown the answer anyway, so just call it "the answer". '
                "To place it yourself, write a `prompt`."
            )
        return None

    def calls(self) -> int:
        return len(self.block["jury"].items) if "jury" in self.block else 1

    def score(self) -> Score:
        if has_scale(self.block):
            return "number", scale(self.block)
        return ("number", Bounds(0.0, 1.0)) if self.block.get("returns") == "number" else ("boolean", None)
