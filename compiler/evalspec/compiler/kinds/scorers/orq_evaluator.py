from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake, Score
from evalspec.compiler.kinds.scales import has_scale, scale, scale_mistakes


class Rules(KindRules):
    is_looked_up = True
    service = "orq.ai"

    def mistakes(self) -> Iterator[Mistake]:
        yield from scale_mistakes(self.block)
        created = self.block.get("create", {}).get("output_type")
        needed, reason, fix = self._needed_output_type()
        if created in ("boolean", "number", "categorical") and created != needed:
            yield Mistake(self.block["create"], "conflict", f"`output_type` must be `{needed}` {reason}", fix)

    def score(self) -> Score:
        if has_scale(self.block):
            return "number", scale(self.block)
        return self.block.get("returns", "boolean"), None

    def _needed_output_type(self) -> tuple[str, str, str]:
        if "choices" in self.block:
            return "categorical", "beside `choices`", "remove one of them"
        if "range" in self.block:
            return "number", "beside `range`", "remove one of them"
        if self.block.get("returns") == "number":
            return "number", "beside `returns: number`", "remove one of them"
        fix = "give the scorer `returns: number` or `choices`"
        return "boolean", "for a scorer that returns a boolean", fix
