"""Tests in a CSV file, whose `__expected` columns hold assertions in a short form."""

import csv
import io
import re
from typing import Any

from evalspec.compiler.source.nodes import Node, Source
from evalspec.importers.promptfoo.reader import RefusalError

_PREFIXES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_TYPES = (
    r"i?contains(?:-[a-z]+)?|is-[a-z-]+|equals|regex|starts-with|javascript|python|ruby|webhook|latency|cost"
    r"|levenshtein|word-count|similar(?::cosine|:dot|:euclidean)?|llm-rubric|g-eval|factuality|bleu|gleu|meteor"
    r"|model-graded-[a-z]+|(?:answer|conversation)-relevance|context-(?:faithfulness|recall|relevance)|pi"
    r"|rouge-[nls]|perplexity(?:-score)?|classifier|moderation|guardrails|finish-reason|tool-call-f1|skill-used"
    r"|(?:agent|search)-rubric|trace-[a-z-]+|trajectory:[a-z-]+"
)
_SHORT_FORM = re.compile(rf"(?s)((?:not-)?(?:{_TYPES}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?")
_DEFAULT_THRESHOLDS = {"similar": 0.8, "levenshtein": 0.75, "latency": 0.75, "cost": 0.75}
_KEYS = {"__description": "description", "__providerOutput": "providerOutput"}


def csv_tests(source: Source) -> list[Node]:
    lines = csv.reader(io.StringIO(source.text))
    tests, line = [], 1
    try:
        header = [name.strip() for name in next(lines, [])]
        _check_header(Node(None, source), header)
        line = lines.line_num + 1
        for cells in lines:
            place = Node(None, source, source.offset(line))
            if cells and len(cells) != len(header):
                message = f"this row has {len(cells)} cells, and the header {len(header)}"
                raise RefusalError(place, message, "put quotes around a cell that holds a comma")
            if cells:
                tests.append(place.derive(_test(dict(zip(header, cells, strict=True)))))
            line = lines.line_num + 1
    except csv.Error as error:
        raise RefusalError(Node(None, source, source.offset(line)), str(error), "mend the file") from None
    return tests


def _check_header(place: Node, header: list[str]) -> None:
    """Either mistake would lose a column of assertions."""
    for name in header:
        if name and header.count(name) > 1:
            raise RefusalError(place, f"two columns are named `{name}`", "number them, as in `__expected2`")
        if re.search(r"[;\t]|^_expected", name):
            fix = "separate the columns with commas, and start `__expected` with two underscores"
            raise RefusalError(place, f"`{name}` would be read as one variable", fix)


def comma_separated(text: str) -> list[str]:
    """An item in double quotes may hold commas."""
    items = re.findall(r'\s*(?:"((?:\\.|""|[^"])*)"|([^,\s][^,]*))', text)
    return [bare.strip() or re.sub(r'\\(["\\])|"(")', r"\1\2", quoted) for quoted, bare in items]


def _test(cells: dict[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for name, cell in cells.items():
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif not cell.strip() or name == "__metric":
            continue
        elif name.startswith("__expected"):
            test["assert"].append(_assertion(cell.strip()))
        elif name.startswith("__metadata:"):
            test["metadata"][name.removeprefix("__metadata:")] = cell
        elif name in ("__prefix", "__suffix"):
            test["options"][name[2:]] = cell
        elif name == "__threshold":
            test["threshold"] = float(cell) if re.fullmatch(r"\s*\d*\.?\d+\s*", cell) else cell
        else:
            # Any other is refused as a key of the test.
            test[_KEYS.get(name, name)] = cell
    return test


def _assertion(cell: str) -> dict[str, Any]:
    prefix, colon, rest = cell.partition(":")
    if colon and prefix in _PREFIXES:
        return {"type": _PREFIXES[prefix], "value": rest.strip()}
    if re.fullmatch(r"file://.*\.([cm]?[jt]s|py(:\w+)?)", cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    found = _SHORT_FORM.fullmatch(cell)
    if not found:
        return {"type": "equals", "value": cell}
    kind, threshold, value = found.groups()
    return {
        "type": kind,
        "value": value and value.strip(),
        "threshold": float(threshold) if threshold else _DEFAULT_THRESHOLDS.get(kind.removeprefix("not-")),
    }
