"""Files that a suite may not name: plans and diagnostics quote files, also on a stranger's pull request."""

import os
from pathlib import Path

from evalspec.datasets.formats import SUFFIXES
from evalspec.datasets.storage import is_packed

_DOCUMENTS = (".md", ".txt", ".j2", ".jinja", *SUFFIXES)


def may_hold_credentials(path: Path, folder: Path) -> bool:
    real = Path(os.path.realpath(path))
    parts = real.relative_to(os.path.commonpath([real, folder])).parts
    if ".git" in parts or real.name.startswith(".env") or real.parts[1:2] in (("proc",), ("sys",)):
        return True
    repositories = [each for each in (folder, *folder.parents) if os.path.exists(each / ".git")]
    if not repositories or real.is_relative_to(repositories[-1]):
        return False
    suffix = (real.with_suffix("") if is_packed(real) else real).suffix
    return any(part.startswith(".") for part in parts) or suffix.lower() not in _DOCUMENTS
