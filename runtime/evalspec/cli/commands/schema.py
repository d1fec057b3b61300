import click

from evalspec.cli.console import show


@click.command("schema")
@click.option("--report", is_flag=True, help="Print the schema of JSON reports instead.")
def command(report: bool) -> int:
    """Print the JSON Schema of suites, for completion and hover help in editors.

    \b
    Examples:
      evalspec schema > evalspec.schema.json
      evalspec schema --report

    \b
    Then start a suite with the line:
      # yaml-language-server: $schema=evalspec.schema.json
    """
    import json

    from evalspec.schemas import load
    from evalspec.schemas.editor import editor_schema

    show(json.dumps(load("report") if report else editor_schema(), indent=2))
    return 0
