"""Which folder of the store is a run's. Each suite file, and each variant of it, has its own."""

import os
import re
from contextlib import suppress
from pathlib import Path

from evalspec.plan import digest
from evalspec.plan.planned_run import file_name_part


def run_folder(root: Path, suite: str, variant: str | None, file: Path | None) -> Path:
    """The first suite file to use a name gets the plain folder, and keeps it while that file exists."""
    name = re.sub(r"[^\w-]+", "-", suite)[:100] or "suite"
    ending = f"@{file_name_part(variant)}" if variant else ""
    plain = root / f"{name}{ending}"
    if file is None:
        return plain
    owner = os.path.relpath(file, root.resolve()) if file.anchor == root.anchor else str(file)
    own = root / f"{name}.{digest(os.fsencode(owner))[:8]}{ending}"
    mark = plain / ".suite"
    with suppress(FileNotFoundError):
        first = os.fsdecode(mark.read_bytes())
        if first == owner:
            return plain
        if own.exists() or (root / first).is_file():
            return own
    plain.mkdir(parents=True, exist_ok=True)
    mark.write_bytes(os.fsencode(owner))
    return plain
