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
@click.option("--dataset-format", metavar="FORMAT", help="The file's format, if its suffix does not tell it.")
@click.option("--header", metavar="A,B,…", help="The names of the columns, for a table that has no header.")
@click.option("--rows-key", metavar="KEY", help="The list of rows, in a JSON or YAML file that has several.")
def command(
    suite: Path, dataset: Path | None, dataset_format: str | None, header: str | None, rows_key: str | None
) -> int:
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
    names = header and [name.strip() for name in header.split(",")]
    given = {"format": dataset_format, "header": names, "rows_key": rows_key}
    options = {name: value for name, value in given.items() if value}
    if options and dataset is None:
        raise click.UsageError("--dataset-format, --header and --rows-key need --dataset.")
    if names and not all(names):
        raise click.UsageError("--header needs a name for each column.")
    files = starter_files(suite, dataset, options)
    taken = [str(path) for path in files if path.exists()]
    if taken:
        raise EvalspecError(
            f"{', '.join(taken)} would be overwritten. Name another place: evalspec init FOLDER."
        )
    schema = suite.with_name("evalspec.schema.json")
    if not schema.exists():
        files[schema] = json.dumps(editor_schema(), indent=2) + "\n"
    for path, content in files.items():
        write_atomically(path, [content.encode()])
        show(f"wrote {path}")
    show(f"next: evalspec run {shlex.quote(str(suite))}")
    return 0
