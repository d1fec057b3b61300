"""The standings of a suite's variants, for the terminal and in Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import floor, log10

from evalspec.phrases import clip, counted, padded, screen_width
from evalspec.reports import overview, wording
from evalspec.reports.ansi import Pen
from evalspec.reports.escape import markdown_text, masked, terminal_text
from evalspec.reports.figures import duration_text, figure
from evalspec.reports.standings import Column, Gap, Standing, Standings
from evalspec.results import Report

PRICED_ROWS = 1000
_SIGNS = {"passed": "", "failed": "✕", "warned": "△", "error": "!", "skipped": ""}
_MOST_NAMED = 12
_LONGEST_ERROR = 2000
_SPACE = "  "

_Styled = tuple[str, str | None]


def terminal(table: Standings, pen: Pen, width: int | None) -> list[str]:
    lines = [pen.heading(f"{table.suite} · {counted(len(table.variants), 'variant')}")]
    lines += _grid(table, pen, width)
    for label, text in [*findings(table), *_remarks(table)]:
        style = "error" if label == "error" else "warned" if label in overview.CAUTIONS else None
        first, *rest = text.splitlines()[:21] or [""]
        # Wrapping would move a caret away from what it points at.
        lines += [
            pen.block(label, [first], style),
            *(f"{' ' * 8}{pen('│', 'dim')} {pen(line)}" for line in rest),
        ]
    return lines


def runs_text(reports: Sequence[Report]) -> str:
    found = Counter(report.verdict for report in reports)
    text = f"{found['passed']} of {counted(len(reports), 'run')} passed"
    text += f", {found['failed']} failed" if found["failed"] else ""
    return text + (f", {found['error']} incomplete" if found["error"] else "")


def markdown(table: Standings) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(markdown_text(masked(cell)) for cell in cells)} |"

    header = [f"{column.name} ({column.threshold})" for column in table.columns]
    rows = [
        [each.name, wording.outcome(each.report), *(_cell(each, column)[0] for column in table.columns)]
        for each in table.variants
    ]
    return "\n".join(
        [
            f"### {markdown_text(masked(table.suite))}: {counted(len(table.variants), 'variant')}\n",
            line(["Variant", "Verdict", *header, "Cost of 1,000 rows", "Median latency"]),
            "|---" * (len(header) + 4) + "|",
            *(
                line([*row, cost_text(each), latency_text(each)])
                for row, each in zip(rows, table.variants, strict=True)
            ),
            "",
            *(f"- **{label}**: {markdown_text(masked(text))}" for label, text in findings(table)),
            "",
        ]
    )


def findings(table: Standings) -> Iterator[overview.Fact]:
    yield "cheapest", _cheapest(table)
    if len(table.compared) < 2:
        return
    behind: dict[tuple[str, str, str], list[Gap]] = {}
    for gap in table.gaps:
        subject = f"producing {gap.scorer}" if gap.is_of_produced else gap.scorer
        word = "worse" if gap.has_direction else "lower"
        behind.setdefault((subject, gap.best, word), []).append(gap)
    for (scorer, best, word), gaps in behind.items():
        names = [f"{gap.variant} ({'+' * (gap.change > 0)}{figure(gap.change)})" for gap in gaps]
        yield "differs", f"on {scorer}, {word} than {best}: {wording.listed(names, _MOST_NAMED)}"
    left_out = [each.name for each in table.variants if each.name not in table.compared]
    text = f"{'every other' if behind else 'every'} gap to the best variant on a scorer could be chance"
    yield "noise", text + (f"; not compared: {wording.listed(left_out, _MOST_NAMED)}" if left_out else "")
    if table.unlike_scorers:
        scorers = wording.listed(table.unlike_scorers)
        yield "note", f"the variants are not scored alike by {scorers}, so a gap may be the scorer's"
    if table.has_unlike_rows:
        yield "note", "the variants did not all run on the same rows, so a gap may be the dataset's"


def _cheapest(table: Standings) -> str:
    passing = [each for each in table.variants if each.report.verdict == "passed"]
    if not passing:
        return "no variant passes"
    passes = "passes these rows" if passing[0].report.partial else "passes"
    if len(passing) == 1:
        return f"{passing[0].name} is the only variant that {passes}"
    if table.cheapest is None:
        fastest = f"; the fastest is {table.fastest}" if table.fastest else ""
        return f"unknown, as no variant that {passes} has a cost{fastest}"
    text = f"{table.cheapest} is the cheapest variant that {passes}"
    unknown = [each.name for each in passing if each.cost is None]
    return text + (f", leaving out those without a cost: {wording.listed(unknown)}" if unknown else "")


def _remarks(table: Standings) -> Iterator[overview.Fact]:
    """What each run's own summary would say beyond the table. What all variants share is said once."""
    said: dict[overview.Fact, list[str]] = {}
    for each in table.variants:
        for fact in _facts(each):
            said.setdefault(fact, []).append(each.name)
    started = [each.name for each in table.variants if each.report.gates]
    for (label, text), names in said.items():
        is_shared = len(names) == len(table.variants) or (label != "error" and names == started)
        yield label, text if is_shared else f"{wording.listed(names, _MOST_NAMED)}: {text}"
    reused = [(each.report.reused, each.report.ended) for each in table.variants if each.report.reused]
    if reused:
        outputs = counted(sum(each.outputs for each, _ in reused), "output")
        scores = counted(sum(each.scores for each, _ in reused), "score")
        age = duration_text(max(ended - each.oldest for each, ended in reused))
        yield "reused", f"{outputs} and {scores} in all, up to {age} old"


def _facts(variant: Standing) -> Iterator[overview.Fact]:
    report = variant.report
    errors = overview.fold_errors(report)
    for place, message in errors[:1]:
        more = f" (and {counted(len(errors) - 1, 'other error')})" if len(errors) > 1 else ""
        yield "error", ("" if place == "run" else f"{place}: ") + clip(message, _LONGEST_ERROR) + more
    for gate in overview.fold_gates(report)[0]:
        if gate.status == "failed" and gate.max_drop is not None and (gate.drop or 0) > gate.max_drop:
            yield "dropped", f"{wording.gate_name(gate)}: {'; '.join(wording.gate_remarks(gate))}"
    if any(gate.waived for gate in report.gates):
        yield "note", "max_drop was waived"
    for label, text in overview.facts(report) if report.gates else ():
        if label not in ("calls", "usage", "flips", "reused"):
            # `rows` says where each stopped, which leaves a cause that they may share.
            yield label, report.stoppage.cause if label == "stopped" and report.stoppage else text


def _grid(table: Standings, pen: Pen, width: int | None) -> Iterator[str]:
    """Columns that do not fit go on below, beside the names again."""
    variants = table.variants
    names = _column("variant", "", [(each.name, None) for each in variants])
    columns = [
        _column("verdict", "", [(each.report.verdict or "", each.report.verdict) for each in variants])
    ]
    columns += [_column(c.name, c.threshold, [_cell(each, c) for each in variants]) for c in table.columns]
    if any(each.cost is not None for each in variants):
        columns.append(_column("cost", "1,000 rows", [(cost_text(each), None) for each in variants]))
    if any(each.latency is not None for each in variants):
        columns.append(_column("latency", "median", [(latency_text(each), None) for each in variants]))
    blocks = [[names]]
    for column in columns:
        needed = sum(screen_width(each[0][0] + _SPACE) for each in [*blocks[-1], column])
        if width and needed > width and len(blocks[-1]) > 1:
            blocks.append([names])
        blocks[-1].append(column)
    for block in blocks:
        for cells in zip(*block, strict=True):
            # The bar keeps a CI runner from taking a name that starts with `::` for a command.
            yield f"{pen('│', 'dim')} {_SPACE.join(pen(*cell) for cell in cells)}".rstrip()
        yield ""


def _column(title: str, subtitle: str, cells: list[_Styled]) -> list[_Styled]:
    cells = [(terminal_text(text), style) for text, style in [(title, "bold"), (subtitle, "dim"), *cells]]
    size = max(screen_width(text) for text, _ in cells)
    return [(padded(text, size), style) for text, style in cells]


def _cell(variant: Standing, column: Column) -> _Styled:
    cell = variant.cells.get(column)
    if cell is None:
        return "–", "dim"
    return f"{cell.text} {_SIGNS[cell.status]}".rstrip(), None if cell.status == "passed" else cell.status


def cost_text(variant: Standing) -> str:
    if variant.cost is None:
        return "–"
    cost = PRICED_ROWS * variant.cost
    decimals = max(2, 1 - floor(log10(cost))) if cost > 0 else 2
    return f"{'~' * variant.is_estimate}{cost:,.{decimals}f}"


def latency_text(variant: Standing) -> str:
    if variant.latency is None:
        return "–"
    return f"{variant.latency:.2f} s" if variant.latency >= 1 else f"{variant.latency * 1000:.0f} ms"
