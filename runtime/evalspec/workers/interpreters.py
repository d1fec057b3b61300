"""Which Python runs the suite's code."""

import os
import shutil
import sys
from pathlib import Path

from evalspec.errors import EvalspecError

_INSIDE_ENVIRONMENT = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"


def find_python(given: str | os.PathLike[str]) -> str:
    """An interpreter, a name on the PATH or a virtual environment."""
    path = Path(given, _INSIDE_ENVIRONMENT) if Path(given).is_dir() else given
    found = shutil.which(path)
    if found is None:
        raise EvalspecError(
            f"--python {given} is no program. Give an interpreter, such as .venv/{_INSIDE_ENVIRONMENT}."
        )
    # A virtual environment's interpreter is a link, whose own place picks the packages.
    return os.path.abspath(found)


def import_advice(python: str, folder: Path) -> str:
    """What to do about a module that `python` lacks."""
    for parent in (folder, Path.cwd(), *folder.parents):
        for name in (".venv", "venv"):
            candidate = parent / name / _INSIDE_ENVIRONMENT
            if candidate.exists() and candidate.parent.resolve() != Path(python).parent.resolve():
                shown = os.path.relpath(candidate) if candidate.anchor == Path.cwd().anchor else candidate
                return (
                    f"If the agent's packages are in {name}, run with `--python {shown}`. "
                    "If the module is your own, add its folder to `python_path`."
                )
    return "Run with `--python` and an interpreter that has that package, or add its folder to `python_path`."
