"""The rules of scorers whose scale is a `range`, or `choices` that map labels to numbers."""

from collections.abc import Iterator, Mapping

from evalspec.compiler.kinds.base import Mistake
from evalspec.compiler.source.nodes import Node
from evalspec.plan import Bounds


def bounds_of(limits: Mapping[str, float]) -> Bounds:
    return Bounds(**{key: float(limits[key]) for key in ("min", "max") if key in limits})


def has_scale(block: Node) -> bool:
    return "choices" in block or "range" in block


def scale(block: Node) -> Bounds | None:
    """None if it has a mistake."""
    bounds = _written_scale(block)
    return None if bounds is None or _is_empty(bounds) else bounds


def scale_mistakes(block: Node) -> Iterator[Mistake]:
    bounds = _written_scale(block)
    if bounds is None or not _is_empty(bounds):
        return
    if "choices" in block:
        yield Mistake(block["choices"].label, "value", "all of these give the same score")
    else:
        yield Mistake(block["range"].label, "value", "`min` must be below `max`")


def _written_scale(block: Node) -> Bounds | None:
    name = "choices" if "choices" in block else "range"
    values = block.get(name)
    if not values or block[name].faulty:
        return None
    if name == "range":
        return bounds_of(values)
    return Bounds(float(min(values.values())), float(max(values.values())))


def _is_empty(bounds: Bounds) -> bool:
    return bounds.min is not None and bounds.max is not None and bounds.min >= bounds.max
