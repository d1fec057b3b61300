"""The JSON Schemas of suites and reports. `docs/extending.md` explains their `x-` keywords."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

Family = Literal["datasets", "targets", "scorers"]
Schema = dict[str, Any]

_FOLDER = Path(__file__).parent


@cache
def load(name: str) -> Schema:
    schema: Schema = json.loads((_FOLDER / f"{name}.json").read_bytes())
    return schema


def kinds(family: Family) -> list[str]:
    return sorted(file.stem for file in (_FOLDER / family).glob("*.json"))
