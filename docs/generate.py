"""Writes the files that are derived from others: `python docs/generate.py`."""

import json
from pathlib import Path

import msgspec

from evalspec.results import Report

ROOT = Path(__file__).parents[1]


def report_schema() -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "evalspec report"}
    return json.dumps(head | msgspec.json.schema(Report), indent=2) + "\n"


if __name__ == "__main__":
    (ROOT / "schemas/evalspec/schemas/report.json").write_text(report_schema(), encoding="utf-8")
