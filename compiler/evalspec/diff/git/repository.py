"""Reads commits with git's plumbing, which runs no hook, filter or textconv and writes nothing."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evalspec.errors import EvalspecError

_SAFE = ("--no-replace-objects", "-c", "core.fsmonitor=false")
# With no protocol allowed, a partial clone cannot fetch what it lacks.
_OFFLINE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_DEEPEN = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
_BATCH = 500


class Entry(NamedTuple):
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"


class Repository:
    def __init__(self) -> None:
        self.top = Path.cwd()
        found = self._git("rev-parse", "--show-toplevel")
        if found.returncode:
            raise EvalspecError(
                f"--base needs a git repository, and git says: {_said(found)}. "
                "Run it inside one, or give two files: evalspec diff OLD.yaml NEW.yaml"
            )
        self.top = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()

    def merge_base(self, ref: str) -> str:
        commit = self._answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        base = commit and self._answer("merge-base", commit, "HEAD")
        if base:
            return base
        if self._answer("rev-parse", "--is-shallow-repository") == "true":
            lacks = f"the commit where HEAD left `{ref}`" if commit else f"`{ref}`"
            raise EvalspecError(f"this clone is shallow, and lacks {lacks}. {_DEEPEN}")
        if commit:
            raise EvalspecError(f"`{ref}` and HEAD share no commit. Name the branch that this one left.")
        raise EvalspecError(f"git knows no commit `{ref}`. Fetch it, or name one from `git branch --all`.")

    def tree(self, commit: str) -> dict[str, Entry]:
        """Every file, link and submodule of a commit, by its path."""
        listing = os.fsdecode(self._output("ls-tree", "-r", "-z", "--full-tree", commit))
        entries = (line.split("\t", 1) for line in listing.split("\0") if line)
        return {path: Entry(head[:6], head.rpartition(" ")[2]) for head, path in entries}

    def tracked(self, paths: Sequence[str]) -> set[str]:
        """Those that are committed or staged."""
        listing = self._output("--literal-pathspecs", "ls-files", "-z", "--", *paths)
        return set(os.fsdecode(listing).split("\0")).intersection(paths)

    def read(self, blobs: Sequence[str]) -> Iterator[bytes]:
        for first in range(0, len(blobs), _BATCH):
            batch = blobs[first : first + _BATCH]
            data, start = self._output("cat-file", "--batch", given="\n".join(batch).encode()), 0
            for _ in batch:
                end = data.index(b"\n", start)
                size = data[start:end].rpartition(b" ")[2]
                if not size.isdigit():
                    raise _unreadable(data[start:end].decode())
                yield data[end + 1 : end + 1 + int(size)]
                start = end + int(size) + 2

    def _answer(self, *args: str) -> str:
        found = self._git(*args)
        return "" if found.returncode else found.stdout.decode().strip()

    def _output(self, *args: str, given: bytes = b"") -> bytes:
        found = self._git(*args, given=given)
        if found.returncode:
            raise _unreadable(_said(found))
        return found.stdout

    def _git(self, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *_SAFE, *args],
                cwd=self.top,
                env=os.environ | _OFFLINE,
                input=given,
                capture_output=True,
            )
        except FileNotFoundError:
            raise EvalspecError("--base needs git, which is not on PATH. Install it.") from None


def _said(found: subprocess.CompletedProcess[bytes]) -> str:
    return found.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")


def _unreadable(cause: str) -> EvalspecError:
    return EvalspecError(
        f"git cannot read the base ({cause}). Clone without `--filter`: diff fetches nothing."
    )
