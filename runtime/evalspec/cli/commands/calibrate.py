from pathlib import Path

import click

from evalspec.cli import console
from evalspec.cli.options import existing_file, set_option, suite_argument, variant_option


@click.command("calibrate")
@suite_argument
@click.argument("reports", metavar="REPORT...", nargs=-1, required=True, type=existing_file)
@click.option(
    "--bad",
    multiple=True,
    metavar="REPORT",
    type=existing_file,
    help="A run of a version that should fail. Repeatable.",
)
@click.option("--loosen-all", is_flag=True, help="Calibrate all-or-nothing limits too, such as `min: 1.0`.")
@set_option
@variant_option
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def command(
    suite: Path,
    reports: tuple[Path, ...],
    bad: tuple[Path, ...],
    loosen_all: bool,
    params: dict[str, str],
    variant: str | None,
    output_format: str,
) -> int:
    """Find thresholds that a good version will not miss by chance.

    REPORT is a run of a version that should pass. Prints how often today's thresholds would fail it by
    luck and, as YAML, the strictest that do so under 5% of the time. All-or-nothing limits are
    policy, and are kept. The suite is never edited.

    \b
    Examples:
      evalspec run suite.yaml --repeats 5 --report good.json
      evalspec calibrate suite.yaml good.json
      evalspec calibrate suite.yaml monday.json tuesday.json --bad broken.json
    """
    import msgspec

    from evalspec.calibrate import calibrate, render
    from evalspec.compiler import compile_suite
    from evalspec.gates import rules_of
    from evalspec.plan import fingerprints
    from evalspec.results import load_report

    plan = compile_suite(suite, params, variant)
    rules = rules_of(plan)
    good = [load_report(path) for path in reports]
    broken = [load_report(path) for path in bad]
    calibration = calibrate(rules, good, broken, today=fingerprints(plan), loosen_all=loosen_all)
    if output_format == "json":
        console.show(msgspec.json.format(msgspec.json.encode(calibration), indent=2).decode())
    else:
        console.show(render.text(calibration, rules))
    return 0
