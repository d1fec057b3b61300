from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake, Score
from evalspec.plan import Bounds

_CALLS = ("expected", "forbidden")


class Rules(KindRules):
    data_options = _CALLS

    def mistakes(self) -> Iterator[Mistake]:
        block = self.block
        allows_extra = block.get("allow_extra", block.get("order") in ("any", "in_order"))
        if allows_extra and all(block.get(option) in (None, []) for option in _CALLS):
            place = next(block[option] for option in (*_CALLS, "allow_extra", "order") if option in block)
            message = "no call is expected or forbidden and extra calls are allowed, so this cannot fail"
            fix = "add `allow_extra: false` to demand that no tool is called"
            yield Mistake(place, "cannot-fail", message, fix)

    def score(self) -> Score:
        return ("number", Bounds(0.0, 1.0)) if self.block.get("partial_credit") else ("boolean", None)

    def tools(self) -> Iterator[str]:
        for option in _CALLS:
            for call in self.block[option].items if option in self.block else ():
                name = call.entries.get("name", call)
                if isinstance(name.value, str) and name.checked is None:
                    yield name.value
