"""The local files that importing a JavaScript or TypeScript file can run. In doubt, a file counts.

The source is only searched, so an import in a comment counts too. Nothing here runs it.
"""

import glob
import json
import os
import re
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from evalspec.plan.model import JAVASCRIPT_SUFFIXES

_COMMENTS = r"(?:\s|/\*.{0,200}?\*/|//.{0,200}\n)*+"
_IMPORT = re.compile(
    rf"""\b(?:from|import|require){_COMMENTS}\(?{_COMMENTS}(["'`])([^"'`\n]{{1,300}})\1(\s*\+)?"""
)
_STRING = re.compile(r"""(["'`])([^"'`\n]{1,200})\1""")
_BLANK = re.compile(r"\$\{[^{}]*\}")


def is_javascript(path: Path) -> bool:
    return path.suffix in JAVASCRIPT_SUFFIXES


def source_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        return ""


def javascript_code(path: Path) -> dict[Path, str]:
    """A digest of the file and of every local file that it imports, at any depth."""
    digests: dict[Path, str] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        if file in digests:
            continue
        digests[file] = blake2b(source_of(file).encode(errors="surrogateescape"), digest_size=12).hexdigest()
        # Node runs a link from where it leads.
        pending.append(file.resolve())
        for pattern in import_patterns(file):
            found = (Path(each).resolve() for each in glob.glob(pattern, recursive=True))
            pending += [each for each in found if each.is_file() and "node_modules" not in each.parts]
    return digests


def import_patterns(file: Path) -> Iterator[str]:
    """Globs of all that the file's imports could mean, whether it is there or not."""
    for _, written, goes_on in _IMPORT.findall(source_of(file)) if is_javascript(file) else ():
        name = _BLANK.sub("*", written).partition("?")[0] + ("*" if goes_on else "")
        if "\0" in name:
            continue
        if name.startswith((".", "/")):
            yield from _spellings(file.parent, name)
        elif name.startswith("#"):
            yield from _mapped(file, name)
        else:
            yield from _linked_package(file, name)


def strings_in(file: Path) -> list[str]:
    """The file's short string literals, with `*` for a computed part."""
    return [_BLANK.sub("*", text) for _, text in _STRING.findall(source_of(file))]


def nearest_manifest(file: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / "package.json" for folder in file.parents)), None)


def _spellings(folder: Path, name: str) -> Iterator[str]:
    """CommonJS and TypeScript leave the suffix out, or write `.js` for `.ts`."""
    path = os.path.normpath(os.path.join(glob.escape(str(folder)), name.replace("[", "[[]")))
    yield path
    stem, suffix = os.path.splitext(path)
    if suffix in JAVASCRIPT_SUFFIXES:
        yield stem + suffix.replace("js", "ts")
    else:
        for each in (*JAVASCRIPT_SUFFIXES, ".json"):
            yield from (path + each, f"{path}/index{each}")


def _mapped(file: Path, name: str) -> Iterator[str]:
    """What `imports` in package.json makes of `#name`, under any condition."""
    manifest = nearest_manifest(file)
    if manifest is None:
        return
    yield glob.escape(str(manifest))
    try:
        entries = json.loads(source_of(manifest))["imports"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        return
    for key, targets in entries:
        start, star, end = key.partition("*")
        if name == key or (star and name.startswith(start) and name.endswith(end)):
            for target in _texts(targets):
                middle = name.removeprefix(start).removesuffix(end)
                yield from _spellings(manifest.parent, target.replace("*", middle))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _linked_package(file: Path, name: str) -> Iterator[str]:
    """A package of the same workspace is the project's own code. Its `exports` may name any of its files."""
    package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
    installed = next(filter(os.path.isdir, (each / "node_modules" / package for each in file.parents)), None)
    if installed is None or "node_modules" in installed.resolve().parts:
        return
    for parent, folders, names in os.walk(installed.resolve()):
        folders[:] = [each for each in folders if each != "node_modules" and not each.startswith(".")]
        yield from (
            glob.escape(os.path.join(parent, each)) for each in names if each.endswith(JAVASCRIPT_SUFFIXES)
        )
