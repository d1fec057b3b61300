"""Writes the files that are derived from others: `python docs/generate.py`. A test holds them up to date."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import msgspec
import yaml

from evalspec.results import Report
from evalspec.schemas import Family, Schema, allowed_types, kind_schema, kinds, load, suite_schema

ROOT = Path(__file__).parents[1]
TYPE_NAMES = {"string": "text", "array": "list", "object": "mapping"}
INTRODUCTION = """\
# Reference

Every key of a suite, generated from the schemas by `python docs/generate.py`. Text is a
[template](expressions.md) unless its type says otherwise, and "reads" names what it sees beside `params`.
"""


def derived_files() -> dict[Path, str]:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "evalspec report"}
    report_schema = json.dumps(head | msgspec.json.schema(Report), indent=2) + "\n"
    return {
        ROOT / "schemas/evalspec/schemas/report.json": report_schema,
        ROOT / "docs/reference.md": "\n".join(reference()) + "\n",
    }


def reference() -> Iterator[str]:
    yield INTRODUCTION
    for family in get_args(Family):
        links = (f"[`{kind}`](#{family.removesuffix('s')}-{kind})" for kind in kinds(family))
        yield f"- {family.capitalize()}: {', '.join(links)}"
    yield from table("## Suite", suite_schema())
    yield from table("## Threshold", load("suite")["$defs"]["threshold"])
    for family in get_args(Family):
        shared = load("suite")["$defs"][family]
        if shared["properties"]:
            yield from table(f"## Every {family.removesuffix('s')}", shared)
        for kind in kinds(family):
            schema = kind_schema(family, kind)
            own = {name: schema["properties"][name] for name in load(f"{family}/{kind}")["properties"]}
            yield from table(
                f"## {family.removesuffix('s').capitalize()} `{kind}`", schema | {"properties": own}
            )
            for example in schema.get("examples", ())[:1]:
                text = yaml.safe_dump(example, sort_keys=False, allow_unicode=True, width=110)
                yield f"\n```yaml\n{text}```"


def table(heading: str, schema: Schema) -> Iterator[str]:
    yield f"\n{heading}\n"
    if "description" in schema:
        yield schema["description"] + "\n"
    yield "| Key | Type | Meaning |\n|---|---|---|"
    yield from options(schema, "", schema.get("x-sees", []))


def options(schema: Schema, prefix: str, inherited: list[str]) -> Iterator[str]:
    for name, option in schema.get("properties", {}).items():
        sees = option.get("x-sees", inherited)
        notes = [option["description"]]
        if name in schema.get("required", ()):
            notes.append("Required.")
        if "default" in option:
            notes.append(f"Default: `{json.dumps(option['default'])}`.")
        if sees and (allowed_types(option) or {"string"}) & set(TYPE_NAMES) and "enum" not in option:
            notes.append(f"Reads {', '.join(f'`{each}`' for each in sees)}.")
        cells = (f"`{prefix}{name}`", type_of(option), " ".join(notes))
        yield f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"
        if name not in ("thresholds", "body"):
            for infix, nested in (
                (".", option),
                ("[].", option.get("items")),
                (".NAME.", option.get("additionalProperties")),
            ):
                if isinstance(nested, dict):
                    yield from options(nested, f"{prefix}{name}{infix}", sees)


def type_of(option: Schema) -> str:
    if "enum" in option or "const" in option:
        return ", ".join(f"`{value}`" for value in option.get("enum", [option.get("const")]))
    language = option.get("x-language")
    names = TYPE_NAMES | ({"string": language} if language in ("expression", "function", "pattern") else {})
    return " or ".join(sorted(names.get(each, each) for each in allowed_types(option) or ["any"]))


if __name__ == "__main__":
    for path, content in derived_files().items():
        path.write_text(content, encoding="utf-8")
