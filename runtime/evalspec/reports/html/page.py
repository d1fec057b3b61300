"""Joins markup, styles, script and data into one file that can load nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from evalspec.phrases import counted
from evalspec.reports import history, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.escape import xml_text
from evalspec.reports.html.gates import number_gates
from evalspec.reports.html.rows import RowViews
from evalspec.reports.html.runs import Run, run_view
from evalspec.reports.html.turns import turns_of
from evalspec.reports.terminal import summary
from evalspec.results import Report

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("base.css", "overview.css", "history.css", "table.css", "detail.css")
_SCRIPTS = (
    "dom.js",
    "model.js",
    "view.js",
    "overview.js",
    "history.js",
    "filters.js",
    "table.js",
    "detail.js",
    "main.js",
)


def html(*given: Report) -> Iterator[str]:
    is_history = history.is_history(given)
    reports = history.oldest_first(given) if is_history else list(given)
    style, script = _read(*_STYLES), _read(*_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    if is_history:
        text = "\n".join(history.history_lines(reports, Pen(colour=False)))
        outcome = f"{counted(len(reports), 'run')}, the last {wording.outcome(reports[-1])}"
    else:
        text = "\n\n".join(summary(report, report_path=None, colour=False) for report in reports)
        outcome = " → ".join(map(wording.outcome, reports))
    title = xml_text(f"{reports[-1].suite}: {outcome}")
    yield _read("page.html").format(policy=policy, title=title, style=style, summary=xml_text(text))
    runs = [Run(reports, index, turns) for index, turns in enumerate(turns_of(reports))]
    numbers = number_gates(reports)
    views = {"isHistory": is_history, "runs": [run_view(run, numbers) for run in runs]}
    yield f'<script type="application/json" id="runs">{_inert(msgspec.json.encode(views))}</script>\n'
    rows = RowViews(runs, numbers)
    for run in runs:
        yield '<script type="application/x-ndjson" class="rows">\n'
        yield from (_inert(row) + "\n" for row in rows.encoded(run))
        yield "</script>\n"
    yield f'<script type="module">{script}</script>\n</body>\n</html>\n'


def _read(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _inert(json: bytes) -> str:
    """Without a `<`, nothing can end the element that holds the data."""
    return json.decode().replace("<", "\\u003c")
