"""Converts a promptfoo config into the files of a suite that passes and fails the same outputs."""

from pathlib import Path
from typing import NamedTuple

from evalspec.compiler.diagnostics import Diagnostic
from evalspec.compiler.source.nodes import Node, Source
from evalspec.compiler.workspace import settled
from evalspec.importers.promptfoo import settings
from evalspec.importers.promptfoo.cases import read_cases
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.reader import DATA_SUFFIXES, Reader, RefusalError
from evalspec.importers.promptfoo.rows import Rows
from evalspec.importers.promptfoo.suite import suite_files


class Imported(NamedTuple):
    files: dict[str, str]
    """Each file's text, by its path in the output folder. Empty if anything was refused."""
    refusals: list[Diagnostic]
    notes: list[str]


def convert(config: Path, output: Path) -> Imported:
    config = settled(config)
    reader, files = Reader(config, output.resolve()), {}
    with reader.collecting():
        start = Node(None, Source(config))
        if config.suffix not in DATA_SUFFIXES:
            raise RefusalError(start, "only YAML and JSON are read, since no code is run", "save it as YAML")
        root = reader.document(start, config)
        settings.check_keys(reader, root)
        default, cases = read_cases(reader, root)
        rows = Rows(reader, cases)
        if not rows.all and not reader.refusals:
            raise RefusalError(root["tests"], "there are no tests here", "add one")
        conversion = Conversion(reader, rows, settings.environment(reader, root))
        files = suite_files(conversion, root, default, settings.run_settings(reader, root, cases))
        conversion.credentials.refuse_copies(files)
    refusals = sorted(reader.refusals, key=lambda each: each.position)
    return Imported(
        {} if refusals else files, refusals, [f"{place}: {note}" for note, place in reader.notes.items()]
    )
