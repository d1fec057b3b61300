import json
import subprocess
import sys

import pytest
import yaml
from jsonschema import Draft202012Validator

from evalspec.compiler import check_paths, find_suites
from evalspec.schemas import kind_schema, kinds, suite_schema
from evalspec.schemas.editor import editor_schema
from support.project import REPOSITORY, needs_shared_data

KINDS = [(family, kind) for family in ("datasets", "targets", "scorers") for kind in kinds(family)]
EDITOR = Draft202012Validator(editor_schema())


def undescribed(schema):
    for name, option in schema.get("properties", {}).items():
        if not option.get("description"):
            yield name
        yield from undescribed(option)
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from undescribed(schema[keyword])


def test_check_jsonschema_accepts_every_example_suite(project):
    pytest.importorskip("check_jsonschema")
    schema = project.write("schema.json", project.evalspec("schema").stdout.encode())
    suites = find_suites(REPOSITORY / "specs")
    command = [sys.executable, "-m", "check_jsonschema", "--schemafile", schema, *suites]
    result = subprocess.run(command, capture_output=True, text=True)
    assert suites
    assert result.returncode == 0, result.stdout


@needs_shared_data
def test_every_example_suite_is_valid():
    assert [each.diagnostics for each in check_paths([REPOSITORY / "specs"]).values() if not each.plan] == []


def test_the_report_schema_is_printed(project):
    assert "verdict" in json.dumps(json.loads(project.evalspec("schema", "--report").stdout))


@pytest.mark.parametrize(("family", "kind"), KINDS)
def test_a_kind_is_described_and_its_examples_fit(family, kind):
    schema = kind_schema(family, kind)
    assert list(undescribed(schema)) == []
    for example in schema["examples"]:
        EDITOR.validate({family: {"a": example}} if family == "scorers" else {family[:-1]: example})


def test_every_key_of_a_suite_is_described():
    assert list(undescribed(suite_schema())) == []


@pytest.mark.parametrize(
    "fragment",
    [
        "{extends: base.yaml, target: {model: other}, scorers: {old: null}, thresholds: {old: null}}",
        "{scorers: {j: {type: judge, prompt: {file: judge.md}, rubric: null, returns: null}}}",
        "{name: 1.10, target: {type: command, argv: [sleep, 1]}, run: {rate_limit: 10/s, budget: null}}",
        "{defaults: {judge: {model: m}}, thresholds: {a: [{min: 0.5}], b: {level: warn}, c: 1}}",
    ],
)
def test_the_editor_schema_accepts_parts_of_suites(fragment):
    assert EDITOR.is_valid(yaml.safe_load(fragment))


@pytest.mark.parametrize(
    "fragment",
    [
        "treshold: {}",
        "target: {type: pyton}",
        "target: {modle: m}",
        "scorers: {a: {type: regex, rubric: x}}",
        "defaults: {judge: {modle: m}}",
        "thresholds: {a: high}",
        "run: {repeats: 0}",
    ],
)
def test_the_editor_schema_rejects_mistakes(fragment):
    assert not EDITOR.is_valid(yaml.safe_load(fragment))
