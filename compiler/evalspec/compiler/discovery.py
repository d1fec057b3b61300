"""Finding suites: those below a folder, and those that use a file."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from evalspec.compiler.pipeline import Compilation, check_declared, check_suite
from evalspec.compiler.source.nodes import display_path
from evalspec.compiler.workspace import MAX_FILE_BYTES, settled
from evalspec.errors import EvalspecError

_SUFFIXES = (".yaml", ".yml")
_FOREIGN_FOLDERS = ("node_modules", "site-packages", "__pycache__")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# A mark in the text, not a parse: a suite with a syntax error must still be found.
_VERSION_KEY = re.compile(r"""(?:^|\A\s+|[{,]\s{0,40})["']?evalspec["']?[ \t]*:[ \t]*["']?\d""", re.MULTILINE)
_INCOMPLETE = ("missing-key", "no-scorer", "no-gate")


def find_suites(folder: str | os.PathLike[str]) -> list[Path]:
    """The suite files below a folder. Hidden folders, environments and other YAML are passed over."""
    found = []
    for parent, folders, names in os.walk(folder):
        if any(mark in names or mark in folders for mark in _ENVIRONMENT_MARKS) and parent != str(folder):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _FOREIGN_FOLDERS]
        found += [Path(parent, name) for name in names if name.endswith(_SUFFIXES)]
    return sorted(filter(is_suite, found))


def is_suite(path: Path) -> bool:
    if not path.name.endswith(_SUFFIXES) or not os.path.isfile(path):
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_FILE_BYTES)
    except OSError:
        return False
    return "evalspec" in text and _VERSION_KEY.search(text) is not None


def check_paths(paths: Iterable[Path], params: Mapping[str, Any] = {}) -> dict[Path, Compilation]:
    """Checks the suites that the paths stand for: a suite, those in a folder, or those that use a file.

    A file that is incomplete by itself is checked through the suites that extend it. A param goes to the
    suites that declare it, and is a problem only if none does.
    """

    @cache
    def check(suite: Path) -> Compilation:
        return check_declared(suite, params)

    @cache
    def suites_in(folder: Path) -> list[Path]:
        return [settled(each) for each in find_suites(folder)]

    def users(path: Path) -> list[Path]:
        here = Path.cwd()
        nearby = suites_in(here if path.is_relative_to(here) else path.parent)
        return [each for each in nearby if each != path and _uses(check(each), path)]

    def stands_for(path: Path) -> list[Path]:
        if path.is_dir():
            suites = suites_in(path) or users(path)
        else:
            suites = [path] if is_suite(path) else users(path)
        if not suites and path.is_file() and path.suffix in _SUFFIXES:
            return [path]
        if not suites:
            where = (
                f"in or below `{display_path(path)}`"
                if path.is_dir()
                else f"that uses `{display_path(path)}`"
            )
            raise EvalspecError(
                f"found no suite {where}. A suite is a YAML file that starts with `evalspec: 1`."
            )
        return suites

    def completions(suite: Path) -> list[Path]:
        is_incomplete = any(each.code in _INCOMPLETE for each in check(suite).diagnostics)
        children = users(suite) if is_incomplete else []
        # The outermost suites of a chain. Any other is complete and found by itself, or only a base too.
        outermost = [each for each in children if check(each).plan or not users(each)]
        return outermost or [suite]

    named = [suite for path in paths for suite in stands_for(settled(path))]
    found = {each: check(each) for suite in named for each in completions(suite)}
    unknown = params.keys() - {name for each in found.values() for name in each.declared_params}
    for path, each in found.items() if unknown else ():
        wanted = unknown | each.declared_params
        found[path] = check_suite(path, {name: value for name, value in params.items() if name in wanted})
    return found


def _uses(compilation: Compilation, path: Path) -> bool:
    return any(file.is_relative_to(path) for file in compilation.files)
