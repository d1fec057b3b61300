"""A scratch folder that stands for the disk, so that a path can leave the base as it would a checkout."""

import os
from contextlib import suppress
from pathlib import Path


class Mirror:
    def __init__(self, repository: Path, folder: Path) -> None:
        self._folder, self._disk = folder, Path(repository.anchor)
        self.top = folder / repository.relative_to(self._disk)
        self.reached = 0
        """How many places outside the repository have been linked in."""
        # The compiler looks for this to keep a suite from private files outside its repository.
        (self.top / ".git").mkdir(parents=True)

    def link(self, path: str, target: str) -> None:
        # A crafted tree can put one link below another, which would be made wherever that one leads.
        parent = Path(os.path.realpath((self.top / path).parent))
        if parent.is_relative_to(self.top):
            with suppress(OSError, ValueError):
                parent.mkdir(parents=True, exist_ok=True)
                (self.top / path).symlink_to(target)

    def follow(self, path: str) -> str | None:
        """Where in the repository a path leads. A place outside it is linked to the real one instead."""
        if "\0" in path:
            return None
        real = Path(os.path.realpath(self.top / path))
        if real.is_relative_to(self.top):
            return real.relative_to(self.top).as_posix()
        if real.is_relative_to(self._folder):
            shared = Path(os.path.commonpath([real, self.top]))
            original = self._disk / shared.relative_to(self._folder)
            with suppress(OSError):
                for name in real.relative_to(shared).parts[:1] or os.listdir(original):
                    if not os.path.lexists(shared / name):
                        (shared / name).symlink_to(original / name)
                        self.reached += 1
        return None
