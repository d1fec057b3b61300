"""The files that `evalspec init` writes."""

import json
import keyword
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_DOWN, Context
from pathlib import Path
from string import Template
from typing import Any

from msgspec import Struct

from evalspec.datasets import DatasetError, RowReader
from evalspec.errors import EvalspecError
from evalspec.plan import Dataset

_HERE = Path(__file__).parent
# Patterns over a column's name, in lower case with spaces between its words. The likeliest come first.
_EXPECTED = (r"^expected\b", r"^(reference|ideal|ground truth|gold)\b")
_RECORDED = (
    r"^((actual|model|agent|bot) )?(output|response|completion)$",
    "^(actual|model|agent|bot) answer$",
)
_INPUT = ("^(input|question|message|prompt|query)$", r"\b(input|question|message|prompt|query)s?\b")


class _Column(Struct):
    present: int = 0
    filled: int = 0
    """Present, and not blank."""
    characters: int = 0


def starter_files(suite: Path, dataset: Path | None, options: dict[str, Any]) -> dict[Path, str]:
    folder = suite.parent
    files = {} if dataset else {folder / "rows.jsonl": _read("rows.jsonl")}
    rows, columns = _count_columns(dataset or _HERE / "rows.jsonl", options)
    expected, answer = _find(columns, _EXPECTED), _find(columns, _RECORDED)
    # A lone `answer` is the right one. Taken for the agent's, it would pass a gate that tests no agent.
    if expected:
        answer = answer or _find(columns, ("^answer$",))
    else:
        expected = _find(columns, ("^answer$",))
    threshold = "1.0"
    if answer:
        column = columns[answer]
        source = _reference(answer) if column.present == rows else f"get(row, {_literal(answer)})"
        target = f"  type: recorded\n  answer: {_quoted(source)}"
        if column.filled < rows:
            share = Context(prec=2, rounding=ROUND_DOWN).divide(column.filled, rows)
            threshold = (
                f"{share:f}  # Only {column.filled} of {rows} rows have an answer today. Raise it to 1.0."
            )
    else:
        others = [name for name in columns if name not in ("id", expected)] or list(columns)
        question = _find(others, _INPUT) or max(others, key=lambda name: columns[name].characters)
        value = _template(question, "" if columns[question].present == rows else ' | default("")')
        target = f"  type: python\n  function: agent.py:answer\n  args: {{question: {value}}}"
        files[folder / "agent.py"] = _read("agent.py.txt")
    wanted = _template(expected) if expected else "words that every answer must hold"
    # On the user's own rows the stand-in would fail this scorer, so it starts switched off.
    indent = "  # " if dataset else "  "
    files[suite] = Template(_read("suite.yaml.txt")).substitute(
        name=_quoted(dataset.stem if dataset else "my-agent"),
        dataset=_quoted(Path(os.path.relpath(dataset, folder)).as_posix() if dataset else "rows.jsonl"),
        options="".join(
            f"\n  {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in options.items()
        ),
        target=target,
        other_targets="python" if answer else "recorded",
        more_scorers="\n".join(
            indent + line for line in ("correct:", "  type: contains", f"  expected: {wanted}")
        ),
        threshold=threshold,
        more_thresholds=f"{indent}correct: 0.9",
    )
    return files


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _count_columns(dataset: Path, options: dict[str, Any]) -> tuple[int, dict[str, _Column]]:
    """The number of rows, and the columns that are not blank in all of them."""
    rows, columns = 0, defaultdict[str, _Column](_Column)
    try:
        for row in RowReader(Dataset(type="file", files=(dataset.name,), options=options), dataset.parent):
            rows += 1
            for name, value in row.values.items():
                column, text = columns[name], "" if value is None else str(value).strip()
                column.present += value is not None
                column.filled += text != ""
                column.characters += len(text)
    except DatasetError as error:
        hint = (
            "`evalspec init` takes --dataset-format, --header and --rows-key. "
            "For another option, run it without --dataset and edit the suite."
        )
        raise EvalspecError(f"{error}\n{hint}") from error
    filled = {name: column for name, column in columns.items() if column.filled}
    if filled:
        return rows, filled
    raise EvalspecError(f"{dataset} has no rows, or only blank ones. Give a file with examples.")


def _find(columns: Iterable[str], patterns: tuple[str, ...]) -> str | None:
    words = {name: re.sub(r"[\W_]+", " ", name.lower()).strip() for name in columns}
    return next((name for pattern in patterns for name in words if re.search(pattern, words[name])), None)


def _reference(column: str) -> str:
    plain = column.isascii() and column.isidentifier() and not keyword.iskeyword(column)
    return f"row.{column}" if plain else f"row[{_literal(column)}]"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _template(column: str, filters: str = "") -> str:
    return _quoted(f"{{{{ {_reference(column)}{filters} }}}}")


def _quoted(text: str) -> str:
    plain = text.isascii() and text[:1].isalpha() and all(char.isalnum() or char in "._-/" for char in text)
    if plain and text.lower() not in ("null", "true", "false"):
        return text
    needs_no_escape = text.isprintable() and "'" not in text
    return f"'{text}'" if '"' in text and needs_no_escape else _literal(text)
