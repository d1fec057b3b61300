import json
import shlex
from pathlib import Path

import click

from evalspec.cli.console import show
from evalspec.cli.options import existing_file
from evalspec.errors import EvalspecError


@click.command()
@click.argument("suite", default="suite.yaml", type=click.Path(path_type=Path))
@click.option("--dataset", type=existing_file, help="Start from the rows of this file.")
def command(suite: Path, dataset: Path | None) -> int:
    """Write a small suite that passes at once. SUITE is a file or a folder. Nothing is overwritten.

    With --dataset, the suite scores a column such as `output` or `response` as it stands. Without such a
    column, it calls a stand-in agent.

    \b
    Examples:
      evalspec init
      evalspec init evals/support.yaml --dataset tickets.csv
    """
    from evalspec.cli.starter import starter_files
    from evalspec.results import write_atomically
    from evalspec.schemas.editor import editor_schema

    if suite.suffix.lower() not in (".yaml", ".yml"):
        suite /= "suite.yaml"
    files = starter_files(suite, dataset)
    if taken := [str(path) for path in files if path.exists()]:
        raise EvalspecError(
            f"{', '.join(taken)} would be overwritten. Name another place: evalspec init FOLDER."
        )
    if not (schema := suite.with_name("evalspec.schema.json")).exists():
        files[schema] = json.dumps(editor_schema(), indent=2) + "\n"
    for path, content in files.items():
        write_atomically(path, [content.encode()])
        show(f"wrote {path}")
    show(f"next: evalspec run {shlex.quote(str(suite))}")
    return 0
