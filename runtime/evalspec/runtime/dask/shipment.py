"""The suite's files, packed for the workers."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from evalspec.errors import FatalError
from evalspec.plan import Plan
from evalspec.plan.model import JAVASCRIPT_SUFFIXES

_LIMIT_BYTES = 200_000_000


def pack(plan: Plan) -> tuple[Plan, bytes]:
    """Returns the plan with its folder relative to the archive, and the archive.

    Agents read prompts and data that no import reveals, so whole folders go. Hidden files stay, `.env` among
    them, and so does the dataset, whose rows travel in batches.
    """
    folder = Path(plan.folder)

    def located(name: str) -> Path:
        return Path(os.path.normpath(folder / name))

    files = {located(name) for step in plan.steps for name in step.code}
    if files or any("function" in step.options for step in plan.steps):
        for root in {folder, *map(located, plan.python_path), *(file.parent for file in files)}:
            files.update(_visible_files(root))
    scripts = [
        located(name) for step in plan.steps for name in step.code if name.endswith(JAVASCRIPT_SUFFIXES)
    ]
    above = {parent for script in scripts for parent in script.parents}
    files.update(filter(Path.is_file, (parent / "package.json" for parent in above)))
    packages = list(filter(Path.is_dir, (parent / "node_modules" for parent in above)))
    files -= set(map(located, plan.dataset.files))
    if sum(file.stat().st_size for file in files) > _LIMIT_BYTES:
        raise FatalError(
            f"the suite's folders hold over {_LIMIT_BYTES // 1_000_000} MB, too much to send to the workers. "
            "Move the suite and its code to a folder of their own."
        )
    top = os.path.commonpath([folder, *files, *packages])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as writer:
        for file in files:
            writer.write(file, file.relative_to(top))
        # Node finds packages only above the file that imports them, so the worker links them in.
        writer.comment = json.dumps({str(each.relative_to(top)): str(each) for each in packages}).encode()
    return replace(plan, folder=folder.relative_to(top).as_posix()), archive.getvalue()


def unpack(plan: Plan, archive: bytes, top: Path) -> Plan:
    with zipfile.ZipFile(io.BytesIO(archive)) as reader:
        for entry in reader.infolist():
            # Keeps a `command` target's script executable.
            os.chmod(reader.extract(entry, top), entry.external_attr >> 16 & 0o777)
        for name, packages in json.loads(reader.comment).items():
            (top / name).symlink_to(packages)
    (top / plan.folder).mkdir(parents=True, exist_ok=True)
    return replace(plan, folder=str(top / plan.folder))


def _visible_files(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        if "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__", "node_modules"))]
        yield from (file for name in names if name[0] != "." and (file := Path(parent, name)).is_file())
