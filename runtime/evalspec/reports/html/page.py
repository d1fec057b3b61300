"""Joins markup, styles, script and data into one file that can load nothing else."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

import msgspec

from evalspec.phrases import counted
from evalspec.reports import history, standings_views, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.escape import xml_text
from evalspec.reports.html.images import Images
from evalspec.reports.html.rows import RowViews
from evalspec.reports.html.suites import Suite, suites_of
from evalspec.reports.standings import Standings
from evalspec.reports.terminal import summary
from evalspec.results import Report

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("base.css", "overview.css", "history.css", "variants.css", "table.css", "detail.css")
_SCRIPTS = (
    "dom.js",
    "model.js",
    "view.js",
    "overview.js",
    "history.js",
    "suites.js",
    "variants.js",
    "plot.js",
    "filters.js",
    "table.js",
    "detail.js",
    "main.js",
)


def html(*reports: Report, tables: Sequence[Standings] = ()) -> Iterator[str]:
    suites = suites_of(reports, tables)
    style, script = _read(*_STYLES), _read(*_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    is_alone = len(suites) == 1
    name = suites[0].name if is_alone else counted(len(suites), "suite")
    outcome = _outcome(suites[0]) if is_alone else standings_views.runs_text(reports)
    text = "\n\n".join(_without_script(suite, is_alone=is_alone) for suite in suites)
    title = xml_text(f"{name}: {outcome}")
    yield _read("page.html").format(policy=policy, title=title, style=style, summary=xml_text(text))
    views = [suite.view(is_alone=is_alone) for suite in suites]
    yield _data("suites", {"name": name, "outcome": outcome, "suites": views})
    images = Images()
    for suite in suites:
        rows = RowViews(suite, len(reports), images)
        for run in suite.runs:
            yield '<script type="application/x-ndjson" class="rows">\n'
            yield from (_inert(row) + "\n" for row in rows.encoded(run))
            yield "</script>\n"
    yield _data("images", list(images.numbers))
    yield f'<script type="module">{script}</script>\n</body>\n</html>\n'


def _outcome(suite: Suite) -> str:
    if suite.kind == "variants":
        return standings_views.runs_text(suite.reports)
    if suite.kind == "history":
        return f"{counted(len(suite.reports), 'run')}, the last {wording.outcome(suite.reports[-1])}"
    return " → ".join(map(wording.outcome, suite.reports))


def _without_script(suite: Suite, *, is_alone: bool) -> str:
    pen = Pen(colour=False)
    if suite.table:
        return "\n".join(standings_views.terminal(suite.table, pen, None))
    if suite.kind == "history":
        return "\n".join(history.history_lines(suite.reports, pen))
    return "\n\n".join(
        summary(report, report_path=None, colour=False, has_exit_code=is_alone) for report in suite.reports
    )


def _data(name: str, value: object) -> str:
    return f'<script type="application/json" id="{name}-data">{_inert(msgspec.json.encode(value))}</script>\n'


def _read(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _inert(json: bytes) -> str:
    """Without a `<`, nothing can end the element that holds the data."""
    return json.decode().replace("<", "\\u003c")
