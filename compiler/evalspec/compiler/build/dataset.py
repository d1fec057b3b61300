"""The `dataset` block to its `Dataset`."""

import glob
import os
from pathlib import Path

from evalspec.compiler.schema.lookup import is_file_reference
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import PATHS_ARE_RELATIVE, Workspace, settled
from evalspec.datasets.yaml.scalars import cell_value
from evalspec.plan import Dataset
from evalspec.plan.model import ColumnType

_FILE_OPTIONS = ("path", "create_from")


def build_dataset(workspace: Workspace, block: Node, reads: tuple[str, ...]) -> Dataset | None:
    """None if a mistake in the block, already reported, leaves its rows unknown."""
    is_sound = all(node.faulty is None and node.checked is None for _, node in block.walk())
    required = all(
        key in node for _, node in block.walk(into_data=False) for key in node.schema.get("required", ())
    )
    names = [name for option in _FILE_OPTIONS if option in block for name in block[option].items]
    matches = [_expand(workspace, name) for name in names if name.checked is None]
    if not (is_sound and required and all(matches)):
        return None
    id_option = "id_column" if is_remote(block) else "id"
    columns, separators = _column_types(block)
    for row in block["rows"].items if "rows" in block else ():
        _keep_spelling(row, columns, block.get(id_option, "id"))
    taken = ["type", "columns", "trial", id_option, *_FILE_OPTIONS]
    if "rows" in block:
        taken.append("files")
        if not _read_inline_files(workspace, block):
            return None
    options = {key: node.plain() for key, node in block.entries.items() if key not in taken}
    if separators:
        options["separators"] = separators
    return Dataset(
        type=block.get("type"),
        files=tuple(dict.fromkeys(workspace.relative(path) for paths in matches for path in paths)),
        options=options,
        columns=columns,
        id=block.get(id_option),
        trial=block.get("trial"),
        reads=reads,
    )


def is_remote(block: Node) -> bool:
    return not {"path", "rows"} & block.schema["properties"].keys()


def _column_types(block: Node) -> tuple[dict[str, ColumnType], dict[str, str]]:
    """Each declared column's type, and the separators of those that name one."""
    declared = block.section("columns")
    types = {name: node.get("type", node.value) for name, node in declared.items()}
    return types, {name: node.get("separator") for name, node in declared.items() if "separator" in node}


def _read_inline_files(workspace: Workspace, block: Node) -> bool:
    """Each path is relative to the file that holds its row, so the plan gets the text itself."""
    holders = (each for row in block["rows"].items for each in (row.entries, row.section("inputs")))
    cells = [(name, cell) for each in holders for name, cell in each.items() if is_file_reference(cell)]
    named = {name for name, _ in cells}
    is_stated = "files" in block
    for column in block["files"].items if is_stated else ():
        if column.value not in named:
            report_no_file_cell(workspace, column)
    as_data = {name for name, kind in _column_types(block)[0].items() if kind == "json"}
    wanted = {each.value for each in block["files"].items} if is_stated else named - as_data
    is_whole = True
    for cell in (cell for name, cell in cells if name in wanted):
        is_meant = is_stated or _names_real_file(workspace, cell["file"])
        source = workspace.read_named(cell["file"]) if is_meant else None
        cell.value = source.text if source else ""
        is_whole = is_whole and source is not None
    return is_whole


def _names_real_file(workspace: Workspace, name: Node) -> bool:
    path = settled(name.source.path.parent / name.value)
    workspace.files.add(path)
    if os.path.isfile(path):
        return True
    fix = f"{PATHS_ARE_RELATIVE}. If the cell is data, give the dataset `files: []`"
    workspace.report(name, "missing-file", f"there is no file `{name.value}`", fix)
    return False


def report_no_file_cell(workspace: Workspace, column: Node) -> None:
    message = f"no row names a file in the column `{column.value}`"
    workspace.report(
        column, "dataset", message, "write its cells as `{file: NAME}`, or take it out of `files`"
    )


def _keep_spelling(row: Node, columns: dict[str, ColumnType], id_column: str) -> None:
    for name, node in (*row.entries.items(), *row.section("inputs").items()):
        if isinstance(node.value, int | float) and node.written:
            is_text = columns.get(name) == "text"
            node.value = cell_value(node.value, node.written, is_text=is_text, is_id=name == id_column)


def _expand(workspace: Workspace, node: Node) -> list[Path]:
    name, folder = str(node.value), node.source.path.parent
    if os.path.isfile(folder / name) or "\0" in name or not any(mark in name for mark in "*?["):
        return list(filter(None, [workspace.find(node, name)]))
    found = (settled(folder / each) for each in sorted(glob.glob(name, root_dir=folder, recursive=True)))
    # Excel keeps a `~$` lock file beside a workbook that is open.
    paths = [path for path in found if path.is_file() and not path.name.startswith("~$")]
    if not paths:
        workspace.report(node, "missing-file", f"no file matches `{name}`", PATHS_ARE_RELATIVE)
    workspace.files.update(paths)
    return paths if all(workspace.may_read(node, path) for path in paths) else []
