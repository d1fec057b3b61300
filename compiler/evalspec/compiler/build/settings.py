"""`run`, `python_path` and the other settings of the suite as a whole."""

import os
import re
from pathlib import Path

import msgspec

from evalspec.compiler.source.nodes import Node, display_path
from evalspec.compiler.workspace import PATHS_ARE_RELATIVE, Workspace
from evalspec.plan import RunSettings

_RATE = re.compile(r"\s*([0-9]{1,12}(?:\.[0-9]+)?)\s*(?:/\s*(s|sec|second|m|min|minute|h|hour)\s*)?")
_PER_MINUTE = {"s": 60, "m": 1, "h": 1 / 60}


def run_settings(workspace: Workspace, root: Node) -> RunSettings:
    settings = root.get("run", {})
    rate = settings.get("rate_limit")
    if rate is not None:
        settings["rate_limit"] = _per_minute(rate) if isinstance(rate, str) else rate
        if settings["rate_limit"] <= 0:
            fix = "write requests a minute, or a rate such as `10/s`, `600/min` or `5000/h`"
            workspace.report(root["run"]["rate_limit"], "value", f"`{rate}` is no rate above zero", fix)
    return msgspec.convert(settings, RunSettings)


def python_path(workspace: Workspace, root: Node) -> list[Path]:
    folders = []
    for node in root["python_path"].items if "python_path" in root else ():
        folder = node.source.path.parent / node.value
        if os.path.isdir(folder):
            folders.append(folder.resolve())
        elif node.checked is None:
            message = f"there is no folder `{display_path(folder)}`"
            workspace.report(node, "missing-file", message, PATHS_ARE_RELATIVE)
    return folders


def _per_minute(rate: str) -> float:
    """0 for text that is no rate."""
    parsed = _RATE.fullmatch(rate)
    return float(parsed[1]) * _PER_MINUTE[(parsed[2] or "m")[0]] if parsed else 0
