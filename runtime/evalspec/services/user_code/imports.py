"""Finds the function that `file.py:name` or `module:name` refers to."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar
from weakref import WeakSet

from evalspec.plan import digest


class Importer:
    """Leaves the process as it found it, so that suites with a `tools.py` each can share one."""

    _open: ClassVar[WeakSet["Importer"]] = WeakSet()

    def __init__(self, folder: Path, python_path: Sequence[str]) -> None:
        for other in Importer._open:
            other._forget_modules()
        Importer._open.add(self)
        self._folder = folder
        self._roots: list[str] = []
        self._loaded_before = set(sys.modules)
        for root in reversed((".", *python_path)):
            self._add_root((folder / root).resolve())
        importlib.invalidate_caches()

    def find(self, reference: str) -> Any:
        place, _, name = reference.rpartition(":")
        if place.endswith(".py"):
            return attrgetter(name)(self._import_file((self._folder / place).resolve()))
        return attrgetter(name)(importlib.import_module(place))

    def close(self) -> None:
        Importer._open.discard(self)
        self._forget_modules()
        for root in self._roots:
            with suppress(ValueError):
                sys.path.remove(root)

    def _forget_modules(self) -> None:
        for name in list(filter(self._is_local, set(sys.modules) - self._loaded_before)):
            del sys.modules[name]

    def _add_root(self, root: Path) -> None:
        if str(root) not in self._roots:
            self._roots.append(str(root))
            sys.path.insert(0, str(root))

    def _import_file(self, path: Path) -> ModuleType:
        root, name = path.parent, path.stem
        while (root / "__init__.py").is_file():
            root, name = root.parent, f"{root.name}.{name}"
        self._add_root(root)
        if _origin(name) == str(path):
            return importlib.import_module(name)
        # Another module has the file's name.
        name = f"{path.stem}_{digest(str(path))}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec is not None and spec.loader is not None
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]

    def _is_local(self, name: str) -> bool:
        """A virtual environment may lie in the suite's folder, so only a root's own children count."""
        top = sys.modules.get(name.partition(".")[0])
        attributes = getattr(top, "__dict__", {})
        places = [*attributes.get("__path__", ()), attributes.get("__file__") or ""]
        return any(os.path.dirname(place) in self._roots for place in places)


def _origin(module: str) -> str | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ModuleNotFoundError, ValueError):
        return None
    return spec.origin if spec else None
