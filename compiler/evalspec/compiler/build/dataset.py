"""The `dataset` block to its `Dataset`."""

import glob
import os
from pathlib import Path

from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import PATHS_ARE_RELATIVE, Workspace, settled
from evalspec.datasets.yaml.scalars import cell_value
from evalspec.plan import Dataset

_FILE_OPTIONS = ("path", "create_from")


def build_dataset(workspace: Workspace, block: Node, reads: tuple[str, ...]) -> Dataset | None:
    """None if a mistake in the block, already reported, leaves its rows unknown."""
    is_sound = all(node.faulty is None and node.checked is None for _, node in block.walk())
    required = all(key in block for key in block.schema.get("required", ()))
    names = [name for option in _FILE_OPTIONS if option in block for name in block[option].items]
    matches = [_expand(workspace, name) for name in names if name.checked is None]
    if not (is_sound and required and all(matches)):
        return None
    id_option = "id_column" if is_remote(block) else "id"
    for row in block["rows"].items if "rows" in block else ():
        _keep_spelling(row, block.get("columns", {}), block.get(id_option, "id"))
    taken = ("type", "columns", "trial", id_option, *_FILE_OPTIONS)
    return Dataset(
        type=block.get("type"),
        files=tuple(dict.fromkeys(workspace.relative(path) for paths in matches for path in paths)),
        options={key: node.plain() for key, node in block.entries.items() if key not in taken},
        columns=block.get("columns", {}),
        id=block.get(id_option),
        trial=block.get("trial"),
        reads=reads,
    )


def is_remote(block: Node) -> bool:
    return not {"path", "rows"} & block.schema["properties"].keys()


def _keep_spelling(row: Node, columns: dict[str, str], id_column: str) -> None:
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
