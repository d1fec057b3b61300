from evalspec.compiler.kinds.exact_text import ExactTextRules


class Rules(ExactTextRules):
    def adjust(self) -> None:
        block = self.block
        for text in block["expected"].items if "expected" in block else ():
            text.drop_final_line_break()
        super().adjust()
        # The opposite of `all` would pass an answer that has all but one of the banned texts.
        if block.get("negate") and "match" in block and not block.given("match"):
            block["match"].assign("any")
