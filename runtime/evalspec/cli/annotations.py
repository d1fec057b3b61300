"""GitHub Actions workflow commands, which show as annotations on a pull request."""

import os
from pathlib import Path
from typing import Literal

from evalspec.reports.escape import terminal_text


def annotation(
    level: Literal["error", "warning", "notice"],
    message: str,
    *,
    file: str | None = None,
    line: int | None = None,
    column: int | None = None,
    title: str | None = None,
) -> str:
    """`file` is absolute, or relative to the working directory."""
    given = {"file": file and _from_workspace(file), "line": line, "col": column, "title": title}
    properties = ",".join(f"{name}={_property(str(value))}" for name, value in given.items() if value)
    return f"::{level} {properties}".rstrip() + f"::{_data(message)}"


def _from_workspace(file: str) -> str:
    """GitHub places an annotation by its path from the top of the checkout."""
    path, workspace = Path(os.path.abspath(file)), os.environ.get("GITHUB_WORKSPACE")
    top = workspace and os.path.realpath(workspace)
    if top and path.is_relative_to(top):
        return path.relative_to(top).as_posix()
    return file


def _data(text: str) -> str:
    return "%0A".join(terminal_text(line).replace("%", "%25") for line in text.split("\n"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
