"""The cases of wide.py that read the same rows from each kind of dataset."""

import csv
import gzip
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml
from harness import Command
from shapes import TOOL, otlp_export
from wide_project import Case, Project
from workload import Json, rows


def write_json(path: Path, records: list[Json]) -> None:
    path.write_text(json.dumps(records))


def write_gzip(path: Path, records: list[Json]) -> None:
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))


def write_yaml(path: Path, records: list[Json]) -> None:
    path.write_text(yaml.dump(records, Dumper=yaml.CDumper))


def write_table(delimiter: str, path: Path, records: list[Json]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, records[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(records)


def write_workbook(path: Path, records: list[Json]) -> None:
    from openpyxl import Workbook  # type: ignore[import-untyped]

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(list(records[0]))
    for record in records:
        sheet.append(list(record.values()))
    book.save(path)


def write_parquet(path: Path, records: list[Json]) -> None:
    from arro3 import io
    from arro3.core import Array, DataType, Table

    columns = {name: Array([record[name] for record in records], DataType.string()) for name in records[0]}
    io.write_parquet(Table.from_pydict(columns), str(path))


WRITERS: dict[str, Callable[[Path, list[Json]], None]] = {
    "json": write_json,
    "jsonl.gz": write_gzip,
    "csv": partial(write_table, ","),
    "tsv": partial(write_table, "\t"),
    "xlsx": write_workbook,
    "parquet": write_parquet,
    "yaml": write_yaml,
}


def from_file(suffix: str, project: Project) -> Command:
    WRITERS[suffix](project.folder / f"rows.{suffix}", list(rows(project.size)))
    return project.suite([], dataset={"type": "file", "path": f"rows.{suffix}"})


def from_traces(project: Project) -> Command:
    return project.suite(
        (otlp_export(number, row) for number, row in enumerate(rows(project.size))),
        dataset={"type": "file", "path": "rows.jsonl", "format": "otlp"},
        target={"type": "recorded", "answer": "row.answer", "tool_calls": "row.tool_calls"},
        scorers={"looked_up": {"type": "tool_calls", "expected": [TOOL]}},
    )


FILE_CASES = {
    **{f"file-{name}": Case(partial(from_file, name), 1000 if name == "yaml" else 2000) for name in WRITERS},
    "file-otlp": Case(from_traces, 300, "traces"),
    "inline": Case(lambda p: p.suite([], dataset={"type": "inline", "rows": list(rows(p.size))}), 500),
    "orq-dataset": Case(lambda p: p.suite([], dataset={"type": "orq", "id": str(p.size)}), 1000),
}
