"""Finds the functions that `file.py:name` and `module:name` refer to."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from operator import attrgetter
from types import ModuleType
from typing import Any

from .faults import RefusalError, describe


class Loader:
    """A scorer's file that is `private` is loaded under a name of its own, and the agent may not import it.

    The agent could otherwise rebind the check, or leave state in a copy that the scorer never sees.
    """

    def __init__(self) -> None:
        self.functions: list[Callable[..., Any]] = []
        self.missing_module: str | None = None
        self._roots: list[str] = []
        self._earlier_modules = set(sys.modules)
        self._private: dict[str, str] = {}
        self._checked_modules = 0
        self._stop_tracing: Callable[[], None] = lambda: None

    def load(self, request: dict[str, Any]) -> None:
        if self.functions:
            return
        if request["is_traced"]:
            from . import tracing

            tracing.before_imports()
            self._stop_tracing = tracing.stop
        for root in reversed(request["roots"]):
            self._add_root(root)
        importlib.invalidate_caches()
        specs = request["functions"]
        found = {}
        # The agent goes first, so that whatever it imports shows before any scorer does the same.
        for index in sorted(range(len(specs)), key=lambda index: specs[index]["is_scorer"]):
            found[index] = self._find(specs[index], request["roots"][0])
        if request["is_traced"]:
            found = {index: tracing.traced(function) for index, function in found.items()}
        self.functions = [found[index] for index in range(len(specs))]

    def check_privacy(self) -> None:
        """Cheap enough for each scorer call, since an agent may import at any time."""
        if self._private and len(sys.modules) != self._checked_modules:
            count = len(sys.modules)
            for path in self._private:
                if self._public_copy(path):
                    raise _imported_by_agent(path)
            self._checked_modules = count

    def unload(self) -> None:
        """Leaves a process that is not ours as it was, so that suites with a `tools.py` each can share it."""
        self._stop_tracing()
        for name in list(filter(self._is_local, set(sys.modules) - self._earlier_modules)):
            del sys.modules[name]
        for root in self._roots:
            if root in sys.path:
                sys.path.remove(root)

    def _find(self, spec: dict[str, Any], folder: str) -> Callable[..., Any]:
        reference = spec["reference"]
        place, _, name = reference.rpartition(":")
        try:
            if place.endswith(".py"):
                path = os.path.realpath(os.path.join(folder, place))
                module = self._import(self._name_of(path), path, spec["private"])
            else:
                module = self._import(place, _origin(place), spec["private"])
            function: Callable[..., Any] = attrgetter(name)(module)
        except RefusalError:
            raise
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError):
                self.missing_module = error.name or place
            raise RefusalError(f"cannot load {reference}: {describe(error)}.") from None
        if not callable(function):
            raise RefusalError(f"{reference} is not a function.")
        return function

    def _name_of(self, path: str) -> str:
        root, name = os.path.split(path[: -len(".py")] if path.endswith(".py") else path)
        while os.path.isfile(os.path.join(root, "__init__.py")):
            root, package = os.path.split(root)
            name = f"{package}.{name}"
        self._add_root(root)
        return name

    def _import(self, name: str, path: str | None, private: bool) -> ModuleType:
        if path is None:
            return importlib.import_module(name)
        if path in self._private:
            return sys.modules[self._private[path]]
        is_named_so = _origin(name) == path
        if is_named_so and (not private or name in self._earlier_modules):
            return importlib.import_module(name)
        if private and self._public_copy(path):
            raise _imported_by_agent(path)
        module = _import_apart(name, path)
        # A module that the scorer imports may import the scorer's file in turn.
        copy = self._public_copy(path) if private else None
        if private and copy is None:
            self._private[path] = module.__name__
        return copy or module

    def _public_copy(self, path: str) -> ModuleType | None:
        file_name = os.path.basename(path)
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if not isinstance(file, str) or not file.endswith(file_name) or _APART in name:
                continue
            if name not in self._earlier_modules and os.path.realpath(file) == path:
                return module
        return None

    def _add_root(self, root: str) -> None:
        if root not in self._roots:
            self._roots.append(root)
            sys.path.insert(0, root)

    def _is_local(self, name: str) -> bool:
        """A virtual environment may lie in the suite's folder, so only a root's own children count."""
        attributes = getattr(sys.modules.get(name.partition(".")[0]), "__dict__", {})
        places = [*attributes.get("__path__", ()), attributes.get("__file__") or ""]
        return _APART in name or any(os.path.dirname(place) in self._roots for place in places)


_APART = "__evalspec_"


def _import_apart(name: str, path: str) -> ModuleType:
    """Also for a file whose name another module has taken."""
    name = f"{name}{_APART}{abs(hash(path)):x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _origin(module: str) -> str | None:
    try:
        spec = importlib.util.find_spec(module)
    except (ModuleNotFoundError, ValueError):
        return None
    return os.path.realpath(spec.origin) if spec and spec.origin and spec.has_location else None


def _imported_by_agent(path: str) -> RefusalError:
    return RefusalError(
        f"the agent imports {os.path.basename(path)}, which holds a scorer, so it could change how it is "
        "scored. Move what they share to a third file that both import."
    )


def is_library(package: str) -> bool:
    """Whether a top-level package was installed from an index. Any other may be the project's own."""
    origin = _origin(package)
    site, marker, _ = (origin or "").rpartition("-packages" + os.sep)
    if not marker:
        return False
    import glob

    for record in glob.glob(os.path.join(glob.escape(site + marker), "*.dist-info", "direct_url.json")):
        files = os.path.join(os.path.dirname(record), "RECORD")
        with open(files, encoding="utf-8") as lines:
            if any(line.startswith((f"{package}/", f"{package}.py")) for line in lines):
                return False
    return True
