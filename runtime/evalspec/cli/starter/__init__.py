"""The files that `evalspec init` writes."""

import json
import keyword
import os
from itertools import islice
from pathlib import Path
from string import Template

from evalspec.errors import EvalspecError
from evalspec.plan import Dataset
from evalspec.rows import RowReader

_HERE = Path(__file__).parent
_INPUTS = ("input", "question", "message", "prompt", "query")
_ANSWERS = ("output", "response", "answer", "actual_output", "completion")
_EXPECTED = ("expected", "expected_output", "expected_answer", "reference", "ground_truth")
_SAMPLE_ROWS = 1000


def starter_files(suite: Path, dataset: Path | None) -> dict[Path, str]:
    folder = suite.parent
    files = {} if dataset else {folder / "rows.jsonl": _read("rows.jsonl")}
    columns = _filled_columns(dataset or _HERE / "rows.jsonl")
    if answer := _find(columns, _ANSWERS):
        target = f"  type: recorded\n  answer: {_quoted(_reference(answer))}"
    else:
        question = _find(columns, _INPUTS) or next(
            (name for name in columns if name.lower() != "id"), columns[0]
        )
        target = f"  type: python\n  function: agent.py:answer\n  args: {{question: {_template(question)}}}"
        files[folder / "agent.py"] = _read("agent.py.txt")
    expected = _find(columns, _EXPECTED)
    scorers = ["correct:", "  type: contains", f"  expected: {_template(expected or 'expected')}"]
    # On the user's own rows the stand-in would fail this scorer, so it starts switched off.
    indent = "  # " if dataset else "  "
    files[suite] = Template(_read("suite.yaml")).substitute(
        name=_quoted(dataset.stem if dataset else "my-agent"),
        dataset=_quoted(Path(os.path.relpath(dataset, folder)).as_posix() if dataset else "rows.jsonl"),
        target=target,
        other_targets="python" if answer else "recorded",
        more_scorers="\n".join(indent + line for line in scorers),
        more_thresholds=f"{indent}correct: 0.9",
    )
    return files


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _filled_columns(dataset: Path) -> list[str]:
    reader = RowReader(Dataset(type="file", files=(dataset.name,)), dataset.parent)
    rows = [row.values for row in islice(reader, _SAMPLE_ROWS)]
    if not (
        columns := [
            name for row in rows[:1] for name in row if all(row.get(name) is not None for row in rows)
        ]
    ):
        raise EvalspecError(
            f"{dataset} has no rows, or no column that every row fills. Give a file with examples."
        )
    return columns


def _find(columns: list[str], names: tuple[str, ...]) -> str | None:
    spelt = {column.lower().replace(" ", "_"): column for column in columns}
    return next((spelt[name] for name in names if name in spelt), None)


def _reference(column: str) -> str:
    plain = column.isascii() and column.isidentifier() and not keyword.iskeyword(column)
    return f"row.{column}" if plain else f"row[{json.dumps(column, ensure_ascii=False)}]"


def _template(column: str) -> str:
    return _quoted(f"{{{{ {_reference(column)} }}}}")


def _quoted(text: str) -> str:
    plain = text.isascii() and text[:1].isalpha() and all(char.isalnum() or char in "._-/" for char in text)
    return (
        text
        if plain and text.lower() not in ("null", "true", "false")
        else json.dumps(text, ensure_ascii=False)
    )
