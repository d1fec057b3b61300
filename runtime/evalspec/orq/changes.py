"""What `evalspec sync` has to say."""

from msgspec import Struct


class Change(Struct):
    """What became of one resource."""

    kind: str
    name: str
    id: str | None
    outcome: str
    differences: list[str] = []
    version: str | None = None
    """After `--publish`, the version of the agent that has the suite's instructions."""
