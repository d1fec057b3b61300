"""What an agent's code may read beside itself: the project's files, and the settings in `.env`.

Watching what the agent opens would miss native code and child processes, so every file counts unless it is
known not to be the agent's. An earlier call is reused only if none has changed.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from hashlib import sha1
from pathlib import Path

from evalspec.errors import EvalspecError
from evalspec.plan import Plan, Step, digest

MOST_FILES = 20_000
"""Without git, which knows the digests of its own."""
_LARGEST_READ = 32 * 2**20
_EXEMPT = ""
_TOO_MANY = f"(more than {MOST_FILES:,} files, and no git to list them)"
_NOT_THE_PROJECT = re.compile(
    r"(^|/)(\.git|\.evalspec|\.?venv|\.tox|node_modules|__pycache__|\.\w+_cache)(/|$)"
)
_SUITE = re.compile(rb"""^(\{\s*)?["']?evalspec["']?\s*:""", re.MULTILINE)
_OUR_OUTPUT = re.compile(
    rb'\{\n  "format": \d+,\n  "suite": |<\?xml[^>]*>\n<testsuites name="evalspec"'
    rb"|### \S+ [^\n]*\n\n\*\*[^\n]*\(exit \d\)"
    rb'|<!doctype html>.{0,1000}<meta name="generator" content="evalspec">',
    re.DOTALL,
)


class ProjectFiles:
    def __init__(self, plan: Plan, settings: Mapping[str, str], outputs: Iterable[Path]) -> None:
        """`outputs` are the files and folders that evalspec writes. Names are relative to the suite."""
        self._plan = plan
        self._folder = Path(plan.folder)
        files = self._listed_by_git()
        if plan.file not in files:
            files = self._walked()
        own = self._only_for_scorers(files)
        self.scorer_files = digest({name: files[name] for name in own})
        written = [self._name(path.resolve()) for path in outputs]
        inside = tuple(f"{name}/" for name in written if name.strip("./"))
        exempt = {
            *own,
            *written,
            *self._compiled_files(),
            # Of these, only the settings count.
            ".env",
            self._name(Path.cwd() / ".env"),
            *(name for name in files if name.startswith(inside)),
        }
        self.digests = {name: each for name, each in files.items() if not _is_outside_project(name)}
        self.digests |= dict.fromkeys(sorted({*written, *(exempt & files.keys())}), _EXEMPT)
        self.digests |= {f"{name} in .env": digest(value) for name, value in settings.items()}

    def check_unchanged(self, earlier: Mapping[str, str], option: str) -> None:
        now = self.digests
        changed = sorted(
            name
            for name in earlier.keys() | now.keys()
            if name == _TOO_MANY or _differ(earlier.get(name), now.get(name))
        )
        if changed:
            shown = ", ".join(changed[:10]) + (f" and {len(changed) - 10} more" if len(changed) > 10 else "")
            raise EvalspecError(
                f"{option} would keep answers that may be stale, since these changed: {shown}. "
                f"Run without {option} or, if the agent reads none of them, add --assume-unchanged. "
                "Files that git ignores are never compared."
            )

    def edited_since(self, moment: datetime) -> list[str]:
        """By their times, for a run that recorded no digests."""
        edited = []
        for name in (*(name for name, each in self.digests.items() if each != _EXEMPT), ".env"):
            with suppress(OSError):
                if (self._folder / name).stat().st_mtime > moment.timestamp():
                    edited.append(name)
        return edited

    def _compiled_files(self) -> set[str]:
        """What the plan holds is compared call by call, unless the agent's code names the file too."""
        plan, agent = self._plan, self._source(self._plan.target)
        unnamed = {name for name in plan.files if not _may_name(agent, name)}
        return {plan.file, *plan.dataset.files, *plan.target.code, *unnamed}

    def _only_for_scorers(self, names: Iterable[str]) -> set[str]:
        scorers = self._source(*(scorer.step for scorer in self._plan.scorers.values()))
        named, agent = set(re.findall(r"[\w.-]+\.\w+", scorers)), self._source(self._plan.target)
        return {name for name in names if os.path.basename(name) in named and not _may_name(agent, name)}

    def _source(self, *steps: Step) -> str:
        texts = []
        for name in {name for step in steps for name in step.code}:
            with suppress(OSError), (self._folder / name).open("rb") as file:
                texts.append(file.read(_LARGEST_READ).decode(errors="replace"))
        return "\n".join(texts)

    def _listed_by_git(self) -> dict[str, str]:
        command = [
            "git",
            "ls-files",
            "-z",
            "-t",
            "--stage",
            "--modified",
            "--others",
            "--exclude-standard",
            ":/",
        ]
        try:
            listing = subprocess.check_output(command, cwd=self._folder, stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            return {}
        files, unknown = {}, []
        for entry in filter(None, listing.decode(errors="replace").split("\0")):
            details, _, name = ("", "", entry[2:]) if entry[0] == "?" else entry.partition("\t")
            # Git has the digest of a plain file that is unmodified. A link or a submodule needs a look.
            if details.startswith("H 100"):
                files[name] = details.split()[2][:12]
            else:
                unknown.append(name)
        for name in unknown:
            files.pop(name, None)
            files.update(self._digests(self._folder / name))
        return files

    def _walked(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for root in (".", *self._plan.python_path):
            for name, each in self._digests(self._folder / root):
                files[name] = each
                if len(files) > MOST_FILES:
                    return {_TOO_MANY: "?"}
        return files

    def _digests(self, path: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, str]]:
        name = self._name(path)
        if _is_outside_project(name):
            return
        with suppress(OSError):
            if path.is_file():
                yield name, _file_digest(path)
            elif not (path / "pyvenv.cfg").exists():
                real = path.resolve()
                # A link to a folder may lead in a circle.
                if not any(each.is_relative_to(real) for each in above):
                    for child in path.iterdir():
                        yield from self._digests(child, (*above, real))

    def _name(self, path: Path) -> str:
        name = os.path.relpath(path, self._folder) if path.anchor == self._folder.anchor else str(path)
        return name.replace(os.sep, "/").encode(errors="replace").decode()


def _may_name(source: str, name: str) -> bool:
    """Code may also list a file's folder, or add the ending itself."""
    path = Path(name)
    words = "|".join(re.escape(word) for word in (path.stem, path.parent.name) if word.strip("."))
    return path.name in source or bool(re.search(rf"""["'/]({words})["'/]""", source))


def _is_outside_project(name: str) -> bool:
    return bool(_NOT_THE_PROJECT.search(name))


def _differ(one: str | None, other: str | None) -> bool:
    return one != other and _EXEMPT not in (one, other)


def _file_digest(path: Path) -> str:
    """As git computes it, so that committing a file is no change."""
    status = path.stat()
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return _EXEMPT
    with path.open("rb") as file:
        content = file.read(_LARGEST_READ)
    if _OUR_OUTPUT.match(content) or (path.suffix in (".yaml", ".yml") and _SUITE.search(content)):
        return _EXEMPT
    if status.st_size > _LARGEST_READ:
        return digest((status.st_size, status.st_mtime_ns))
    return sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()[:12]
