"""Joins markup, styles, script and data into one file that can load nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from evalspec.reports import wording
from evalspec.reports.escape import xml_text
from evalspec.reports.html.rows import chosen_keys, encoded_rows
from evalspec.reports.html.runs import run_views
from evalspec.reports.terminal import summary
from evalspec.results import Report

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("base.css", "overview.css", "table.css", "detail.css")
_SCRIPTS = ("dom.js", "model.js", "view.js", "overview.js", "table.js", "detail.js", "main.js")


def html(*reports: Report) -> Iterator[str]:
    style, script = _read(*_STYLES), _read(*_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    summaries = "\n\n".join(summary(report, report_path=None, colour=False) for report in reports)
    yield _read("page.html").format(
        policy=policy,
        title=xml_text(f"{reports[-1].suite}: {' → '.join(map(wording.outcome, reports))}"),
        style=style,
        summary=xml_text(summaries),
    )
    runs = _inert(msgspec.json.encode(run_views(reports)))
    yield f'<script type="application/json" id="runs">{runs}</script>\n'
    keys = chosen_keys(reports)
    for report in reports:
        yield '<script type="application/x-ndjson" class="rows">\n'
        yield from (_inert(row) + "\n" for row in encoded_rows(report, keys, len(reports)))
        yield "</script>\n"
    yield f'<script type="module">{script}</script>\n</body>\n</html>\n'


def _read(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _inert(json: bytes) -> str:
    """Without a `<`, nothing can end the element that holds the data."""
    return json.decode().replace("<", "\\u003c")
