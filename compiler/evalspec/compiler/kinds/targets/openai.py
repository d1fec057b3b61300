from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake
from evalspec.compiler.kinds.prompts import file_name_as_prompt
from evalspec.plan import OptionPath


class Rules(KindRules):
    def mistakes(self) -> Iterator[Mistake]:
        yield from file_name_as_prompt(self.block, "system")
        seen = set()
        for tool in self.block["tools"].items if "tools" in self.block else ():
            name = tool.get("name")
            if name is not None and name in seen:
                message = f"two of the `tools` have the name `{name}`"
                yield Mistake(tool["name"], "conflict", message, "rename or remove one")
            seen.add(name)

    def is_harness(self, path: OptionPath) -> bool:
        is_canned_result = path[0] == "tools" and path[2:3] == ("result",)
        return is_canned_result or super().is_harness(path)
