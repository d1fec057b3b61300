"""Finds the suites on both sides, and which became which."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evalspec.compiler import Compilation, InvalidSuiteError, check_paths, check_suite, find_suites
from evalspec.compiler.discovery import is_suite
from evalspec.compiler.pipeline import check_declared
from evalspec.compiler.source.nodes import display_path
from evalspec.compiler.workspace import settled
from evalspec.diff.data_files import content_digest
from evalspec.diff.env_files import env_changes
from evalspec.diff.git.repository import Repository
from evalspec.diff.git.snapshot import Snapshot
from evalspec.diff.model import Change, Diff, Effect, SuiteDiff
from evalspec.diff.new_data_files import new_data_files
from evalspec.diff.side import Side
from evalspec.diff.suites import compare_suites, suite_diff
from evalspec.diff.variants import compare_variants, sides_of
from evalspec.errors import EvalspecError


def diff_files(
    old: str | os.PathLike[str], new: str | os.PathLike[str], params: Mapping[str, Any] = {}
) -> Diff:
    """Raises InvalidSuiteError if either suite is invalid."""
    before, after = check_declared(Path(old), params), check_suite(new, params)
    if diagnostics := before.diagnostics + after.diagnostics:
        raise InvalidSuiteError(diagnostics)
    was, now = (sides_of(each, partial(Side, top=Path.cwd())) for each in (before, after))
    return Diff(base=str(old), suites=[compare_variants(was, now, compare_suites)])


def diff_since(
    ref: str, paths: Sequence[str | os.PathLike[str]] = (), params: Mapping[str, Any] = {}
) -> Diff:
    """The working tree against the commit where HEAD left `ref`. Paths are suites, or folders of them."""
    repository = Repository()
    commit = repository.merge_base(ref)
    with TemporaryDirectory(prefix="evalspec-diff-") as scratch:
        snapshot = Snapshot(repository, commit, Path(scratch).resolve())
        suites = _Revisions(repository, snapshot, params).diffs([settled(Path(p)) for p in paths or ["."]])
        return Diff(base=ref, commit=commit, suites=sorted(suites, key=lambda each: each.file))


def _side(compilation: Compilation, top: Path) -> Side:
    return Side(compilation, top, frozenset(_outside(compilation, top)))


def _outside(compilation: Compilation, top: Path) -> list[Path]:
    files = (Path(os.path.realpath(file)) for file in compilation.files if os.path.isfile(file))
    return sorted(file for file in files if not file.is_relative_to(top))


def _contents(compilation: Compilation, top: Path) -> dict[Path, bytes | None]:
    inside = (file for file in compilation.files if file.is_relative_to(top))
    return {file.relative_to(top): content_digest(file, top) for file in inside}


def _move(old: Side, new: Side, origin: str) -> Change:
    cause = "CI keeps a baseline for each path, so max_drop is not checked" if old.has_max_drop else None
    return new.change(
        "review" if cause else "neutral", ("evalspec",), "suite", f"moved from {origin}", [cause]
    )


class _Revisions:
    """Suites go by their path from the top of the repository."""

    def __init__(self, repository: Repository, snapshot: Snapshot, params: Mapping[str, Any]) -> None:
        self._repository, self._top = repository, repository.top
        self._snapshot, self._params = snapshot, params
        self._heads: dict[str, Compilation] = {}
        self._bases: dict[str, Compilation] = {}

    def diffs(self, paths: list[Path]) -> Iterator[SuiteDiff]:
        names = [self._name(path) for path in paths]
        earlier = [each for name in names for each in self._base_suites(name)]
        self._load_heads(paths, earlier)
        added = [name for name in self._heads if not is_suite(self._snapshot.top / name)]
        # A new suite may be an old one from anywhere, moved here.
        candidates = dict.fromkeys([*earlier, *(self._snapshot.suites() if added else ())])
        gone = [name for name in candidates if self._is_gone(name, named=name in earlier)]
        for name, head in self._heads.items():
            if head.plan is None:
                unread = f"this suite, whose own files are unchanged: {head.diagnostics[0].message}"
                file = display_path(self._top / name)
                title = head.root.get("name", Path(name).stem)
                yield SuiteDiff(name=title, file=file, changes=[], not_checked=[unread])
                continue
            origin = self._origin(head, gone) if name in added else name
            if origin is None:
                side = _side(head, self._top)
                yield suite_diff(side, side.change("stricter", ("evalspec",), "suite", "added"))
            else:
                yield self._compare(origin, name)
        yield from map(self._removal, gone)

    def _name(self, path: Path) -> str:
        if not path.is_relative_to(self._top):
            raise EvalspecError(f"`{display_path(path)}` is outside the repository. Run diff inside its own.")
        name = path.relative_to(self._top).as_posix()
        if not os.path.lexists(path) and not self._snapshot.has(name):
            raise EvalspecError(
                f"`{display_path(path)}` is in neither the working tree nor the base. Check the path."
            )
        return name

    def _base_suites(self, name: str) -> list[str]:
        return [name] if is_suite(self._snapshot.top / name) else self._snapshot.suites(name)

    def _load_heads(self, paths: list[Path], earlier: list[str]) -> None:
        # Suites of the base are named too, so that none drops out by a change in how suites are found.
        present = [self._top / name for name in earlier if is_suite(self._top / name)]
        for path in paths:
            if path.is_dir():
                present += find_suites(path)
            elif os.path.lexists(path) and (is_suite(path) or self._name(path) not in earlier):
                present.append(path)
        for path, found in check_paths(dict.fromkeys(present), self._params).items():
            self._heads[self._name(path)] = found if found.plan else check_declared(path, self._params)
        faulty = [head for name, head in self._heads.items() if not self._only_lacks_files(name)]
        if diagnostics := dict.fromkeys(each for head in faulty for each in head.diagnostics):
            raise InvalidSuiteError(list(diagnostics))
        if not self._heads and not earlier:
            raise EvalspecError("found no suite here or in the base. A suite starts with `evalspec: 1`.")
        declared = {name for head in self._heads.values() for name in head.declared_params}
        unknown = sorted(self._params.keys() - declared)
        if self._heads and unknown:
            raise EvalspecError(f"--set names `{unknown[0]}`, which no suite declares under `params`.")

    def _only_lacks_files(self, name: str) -> bool:
        """Whether it names files that this clone has on neither side, and its other files are untouched."""
        head = self._heads[name]
        if {each.code for each in head.diagnostics} != {"missing-file"} or not self._snapshot.has(name):
            return False
        base = self._base(name)
        is_alike = [each.code for each in base.diagnostics] == [each.code for each in head.diagnostics]
        return is_alike and _contents(base, self._snapshot.top) == _contents(head, self._top)

    def _base(self, name: str) -> Compilation:
        if name not in self._bases:
            like = self._heads.get(name)
            self._bases[name] = self._snapshot.compile(
                name, partial(check_declared, params=self._params), like
            )
        return self._bases[name]

    def _is_gone(self, name: str, *, named: bool) -> bool:
        if name in self._heads or (not named and is_suite(self._top / name)):
            return False
        # A file that was only a part of other suites is compared through them.
        path = self._snapshot.top / name
        others = (self._base(each) for each in [*self._heads, *self._snapshot.suites()] if each != name)
        return self._base(name).plan is not None or not any(path in each.files for each in others)

    def _origin(self, head: Compilation, gone: list[str]) -> str | None:
        """Takes the likeliest out of `gone`. A wrong guess is safe, since the two are then compared."""

        def likeness(name: str) -> tuple[bool, int]:
            old, new = self._base(name).root, head.root
            same_name = "name" in old and old.get("name") == new.get("name")
            return same_name, len(old.section("scorers").keys() & new.section("scorers").keys())

        best = max(gone, key=likeness, default=None)
        if best is None or not any(likeness(best)):
            return None
        gone.remove(best)
        return best

    def _compare(self, origin: str, name: str) -> SuiteDiff:
        base = self._base(origin)
        if obstacles := self._obstacles(base):
            new = _side(self._heads[name], self._top)
            message = "the base's suite cannot be compiled, so nothing was compared"
            return suite_diff(new, new.change("review", ("evalspec",), "suite", message, obstacles))

        def compare(old: Side, new: Side) -> SuiteDiff:
            moved = [_move(old, new, origin)] if origin != name else []
            in_git = (old, new, self._repository, self._snapshot)
            return compare_suites(old, new, *moved, *env_changes(*in_git), *new_data_files(*in_git))

        before = sides_of(base, partial(_side, top=self._snapshot.top))
        return compare_variants(before, sides_of(self._heads[name], partial(_side, top=self._top)), compare)

    def _obstacles(self, base: Compilation) -> list[str]:
        top = self._snapshot.top
        if submodules := self._snapshot.submodules(base):
            return [f"{each} is a submodule" for each in submodules]
        if present := [file for file in _outside(base, top) if file.is_relative_to(self._top)]:
            return [f"{file.name} is reached by an absolute path, so it is today's" for file in present]
        lines = [f"{each.file}:{each.line}: {each.message}" for each in base.diagnostics]
        return [line.replace(f"{display_path(top)}/", "") for line in lines]

    def _removal(self, name: str) -> SuiteDiff:
        base, path = self._base(name), self._top / name
        effect: Effect = "weaker" if base.plan else "review"
        if is_suite(path):
            message = "now only a part of other suites"
        else:
            message = "no longer marked `evalspec: 1`" if path.is_file() else "removed"
        file = display_path(path)
        change = Change(effect=effect, subject="suite", message=message, file=file)
        return SuiteDiff(name=base.plan.name if base.plan else path.stem, file=file, changes=[change])
