"""The base commit in a scratch folder. Only the files that a suite may read are written there."""

import hashlib
import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from evalspec.compiler import Compilation, find_suites
from evalspec.compiler.checks.languages import language
from evalspec.compiler.kinds import rules_of
from evalspec.compiler.source.javascript_files import import_patterns
from evalspec.compiler.source.python_files import imported_names
from evalspec.diff.data_files import named_paths
from evalspec.diff.git.mirror import Mirror
from evalspec.diff.git.repository import Repository

_GLOB_MARK = re.compile(r"[*?[]")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:(\w{64})\n")


class Snapshot:
    def __init__(self, repository: Repository, commit: str, folder: Path) -> None:
        self._repository, self._mirror = repository, Mirror(repository.top, folder)
        self.top = self._mirror.top
        # A crafted tree can name `..`, which no checkout would accept.
        self._tree = {
            path: each for path, each in repository.tree(commit).items() if "/../" not in f"/{path}/"
        }
        self._written: set[str] = set()
        self._links = [path for path, entry in self._tree.items() if entry.is_link]
        targets = repository.read([self._tree[path].blob for path in self._links])
        for path, target in zip(self._links, targets, strict=True):
            self._mirror.link(path, os.fsdecode(target))
        self._write((path for path in self._tree if path.endswith((".yaml", ".yml"))), holding=b"evalspec")

    def suites(self, below: str = "") -> list[str]:
        return [path.relative_to(self.top).as_posix() for path in find_suites(self.top / below)]

    def has(self, path: str) -> bool:
        return path in self._tree or path in self._folders

    def fetch(self, paths: list[str]) -> None:
        self._write(paths)

    def compile(
        self, path: str, check: Callable[[Path], Compilation], like: Compilation | None
    ) -> Compilation:
        """Compiles until the suite asks for no further file. The files of `like` are a first guess."""
        if like:
            self._write(self._wanted(like, self._repository.top))
        while True:
            compilation = check(self.top / path)
            if not self._write(self._wanted(compilation, self.top)):
                return compilation

    def submodules(self, compilation: Compilation) -> list[str]:
        """Those in which the suite's files lie or could lie."""
        links = [path for path, entry in self._tree.items() if not (entry.is_file or entry.is_link)]
        if not links:
            return []
        named = list(filter(None, map(self._mirror.follow, _relative(compilation.files, self.top))))
        patterns = list(_globs(compilation, self.top))
        return [
            link
            for link in links
            if any(f"{name}/".startswith(f"{link}/") for name in named)
            or any(_may_enter(pattern, link) for pattern in patterns)
        ]

    @cached_property
    def _folders(self) -> set[str]:
        found = {"."}
        for path in self._tree:
            folder = path.rpartition("/")[0]
            while folder and folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in (*self._tree, *(f"{link}/__init__.py" for link in self._links)):
            if path.endswith(".py"):
                module = path.removesuffix(".py").removesuffix("/__init__").removesuffix("/__main__")
                found.setdefault(module.rpartition("/")[2], []).append(path)
        return found

    def _wanted(self, compilation: Compilation, top: Path) -> Iterator[str]:
        """More than the suite reads, since a file's mere presence can change what a name means."""
        yield from _relative(compilation.files, top)
        for variant in compilation.variants.values():
            yield from self._wanted(variant, top)
        modules = {
            name for file in compilation.files if file.suffix == ".py" for name in imported_names(file)
        }
        blocks = (node for _, node in compilation.root.walk() if node.family and node.entries)
        arguments = {node for block in blocks for node in rules_of(block).command_line()}
        for path, node in compilation.root.walk():
            runs = node in arguments or language(node) == "function"
            if isinstance(node.value, str) and (runs or path[:1] == ("python_path",)):
                yield from _relative([node.source.path.parent / node.value], top)
                modules.add(node.value)
        for word in {word for name in modules for word in re.split(r"[./:]", name)}:
            yield from self._modules.get(word, ())
        patterns = list(_globs(compilation, top))
        for name in _relative(
            (Path(each) for file in compilation.files for each in import_patterns(file)), top
        ):
            yield name
            patterns += [name] if _GLOB_MARK.search(name) else []
        if plan := compilation.plan:
            folder = Path(plan.folder)
            code = [folder / name for each in plan.scorers.values() for name in each.step.code]
            code += [folder / name for name in plan.target.state_code]
            for name in _relative((root / name for root, name in named_paths(code, folder, top)), top):
                yield name
                patterns += [name.replace("[", "[[]")] if "*" in name else []
        for pattern in patterns:
            start, loose = _GLOB_MARK.split(pattern)[0], pattern.replace("**/", "*")
            yield from (path for path in self._tree if path.startswith(start) and fnmatchcase(path, loose))
            yield posixpath.dirname(start)
            yield from self._behind([each for each in self._links if _may_enter(pattern, each)])

    def _behind(self, links: list[str]) -> Iterator[str]:
        """All that these links lead to, through any further links."""
        for link in links:
            yield link
            target = self._mirror.follow(link)
            start = "" if target == "." else f"{target}/"
            below = [path for path in self._tree if path.startswith(start)] if target else []
            yield from below
            links += [path for path in below if self._tree[path].is_link and path not in links]

    def _write(self, paths: Iterable[str], holding: bytes = b"") -> bool:
        """Whether anything was new."""
        reached = self._mirror.reached
        new = self._unwritten(paths)
        for path in [path for path in new if path.endswith(".py")]:
            new |= self._unwritten((folder / "__init__.py").as_posix() for folder in Path(path).parents)
        files = sorted(path for path in new if path in self._tree and self._tree[path].is_file)
        folders = [path for path in new if path not in self._tree and path in self._folders]
        for path in folders:
            (self.top / path).mkdir(parents=True, exist_ok=True)
        self._written.update(folders)
        for path, data in zip(files, self._repository.read([self._tree[p].blob for p in files]), strict=True):
            if holding in data:
                self._written.add(path)
                (self.top / path).parent.mkdir(parents=True, exist_ok=True)
                (self.top / path).write_bytes(data)
                self._resolve_pointer(path, data)
        return bool(files or folders) or self._mirror.reached > reached

    def _unwritten(self, paths: Iterable[str]) -> set[str]:
        return set(filter(None, map(self._mirror.follow, set(paths) - self._written))) - self._written

    def _resolve_pointer(self, path: str, data: bytes) -> None:
        """Git LFS keeps only a file's hash, which is enough if the working tree still has that file."""
        if pointer := _LFS_POINTER.match(data):
            with suppress(OSError), (self._repository.top / path).open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == pointer[1].decode():
                    shutil.copyfile(stream.name, self.top / path)


def _relative(paths: Iterable[Path], top: Path) -> Iterator[str]:
    return (Path(os.path.relpath(path, top)).as_posix() for path in paths)


def _globs(compilation: Compilation, top: Path) -> Iterator[str]:
    for path, node in compilation.root["dataset"].walk() if "dataset" in compilation.root else ():
        if path[:1] != ("rows",) and isinstance(node.value, str) and _GLOB_MARK.search(node.value):
            for folder in _relative([node.source.path.parent], top):
                yield posixpath.normpath(f"{folder.replace('[', '[[]')}/{node.value}")


def _may_enter(pattern: str, link: str) -> bool:
    for wanted, name in zip(pattern.split("/"), link.split("/"), strict=False):
        if wanted == "**":
            return True
        if not fnmatchcase(name, wanted):
            return False
    return link.count("/") <= pattern.count("/")
