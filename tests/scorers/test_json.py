import json
import random
import socket

import pytest
from jsonschema import Draft202012Validator

from evalspec.compiler import InvalidSuiteError
from evalspec.errors import EvalspecError
from evalspec.kinds.json_schema import schema_checker
from support.scoring import assert_outcomes, outcome, score_rows

SCHEMA = {
    "type": "object",
    "required": ["price"],
    "properties": {
        "price": {"type": "number", "multipleOf": 0.01},
        "day": {"format": "date"},
        "ids": {"items": {"$ref": "#/$defs/id"}},
    },
    "$defs": {"id": {"pattern": "^A[0-9]+$"}},
}


def check(project, options, outcomes):
    scores = score_rows(project, {"type": "json"} | options, [{"answer": answer} for answer in outcomes])
    assert dict(zip(outcomes, map(outcome, scores), strict=True)) == outcomes
    return [score.reason for score in scores]


def test_parsing(project):
    good = ['{"a": 1}', " null ", "```json\n[1]\n```", '```\n{"a": "```"}\n```']
    bad = ["", "{'a': 1}", '{"a": 1', "NaN", "Sure: {}", "{} {}", "```", "```json\n{}", "[" * 100_000]
    check(project, {}, dict.fromkeys(good, "passed") | dict.fromkeys(bad, "failed") | {None: "not produced"})


def test_fences_can_be_refused(project):
    reasons = check(project, {"allow_fence": False}, {"```json\n{}\n```": "failed", "{}": "passed"})
    assert reasons[0] == "the answer is a code block, not bare JSON"


def test_schema(project):
    outcomes = {
        '{"price": 1, "ids": ["A1", "B2"]}': "failed",
        '{"price": "1"}': "failed",
        '{"price": 19.99, "day": "2024-02-29"}': "passed",
        '{"price": 19.999}': "failed",
        '{"price": 1, "day": "2023-02-29"}': "failed",
        "{}": "failed",
        "prose": "not produced",
    }
    assert check(project, {"schema": SCHEMA}, outcomes)[:2] == [
        'answer.ids[1]: "B2" does not match /^A[0-9]+$/',
        "answer.price: \"1\" is not of type 'number'",
    ]


def test_schema_from_a_file(project):
    project.write("reply.json", SCHEMA)
    check(project, {"schema": {"file": "reply.json"}}, {'{"price": 1}': "passed", "[]": "failed"})


def test_a_remote_ref_is_refused_and_never_fetched(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        schema = {"properties": {"a": {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/a.json"}}}
        with pytest.raises(EvalspecError, match=r"\$ref"):
            score_rows(project, {"type": "json", "schema": schema}, [{"answer": '{"a": 1}'}])
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_date_time_is_checked(project):
    good, bad = ['"2024-05-20T10:30:00Z"', '"2024-05-20T10:30:00"'], ['"tomorrow 10:30"', '"2024-05-20"']
    table = [(None, each, "passed") for each in good] + [(None, each, "failed") for each in bad]
    assert_outcomes(project, {"type": "json", "schema": {"format": "date-time"}}, table)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        (
            "uri",
            ["https://a:b@example.com:80/a%20b?c=d/e#f", "mailto:a@example.com", "urn:x:1", "http://[::1]"],
            ["none", "example.com/a", "http://a b", "http://a/%zz", "http://a:b", "https://é.example", ""],
        ),
        ("uri-reference", ["/a?b", "", "a/b:c", "http://a"], ["a b", "1:2"]),
        ("iri", ["https://é.example"], ["é"]),
        ("email", ["jo.e+1@example.com"], ["@", "a@", "a b@example.com", "a..b@example.com", "a@b.c\n"]),
        ("hostname", ["a-b.example"], ["-a.example", "a_b", "a" * 64]),
        ("date", ["2024-02-29"], ["2023-02-29", "20240229", "2024-W01-1"]),
        ("time", ["10:30:00Z", "10:30:00"], ["25:00:00", "noon"]),
        ("duration", ["P1DT2H", "PT0.5S"], ["P", "PT", "1 day"]),
        ("ipv4", ["10.0.0.1"], ["10.0.0.256"]),
        ("ipv6", ["::1"], [":::"]),
        ("json-pointer", ["", "/a~1b/0"], ["a", "/~2"]),
        ("uuid", ["550e8400-e29b-41d4-a716-446655440000"], ["550e8400e29b41d4a716446655440000"]),
        ("int32", [2**31 - 1], [2**31, 0.5]),
    ],
)
def test_formats(project, name, good, bad):
    table = [(None, json.dumps(each), "passed") for each in [*good, None]]
    table += [(None, json.dumps(each), "failed") for each in bad]
    assert_outcomes(project, {"type": "json", "schema": {"format": name}}, table)


def test_a_format_that_cannot_be_checked_is_refused(project):
    harmless = {"properties": {"format": {"const": {"format": "pdf"}}}}
    assert_outcomes(project, {"type": "json", "schema": harmless}, [(None, "{}", "passed")])
    schema = {"properties": {"enum": {"anyOf": [{"items": {"format": "url"}}]}}}
    with pytest.raises(InvalidSuiteError, match="`url` cannot be checked"):
        assert_outcomes(project, {"type": "json", "schema": schema}, [(None, "{}", "passed")])


def test_unique_items_in_a_long_list(project):
    many = [{"id": number, "tags": ["a"]} for number in range(10_000)]
    lists = [([*many, {"tags": ["a"], "id": 7.0}], "failed"), (many, "passed"), ([1, True, "1"], "passed")]
    table = [(None, json.dumps(items), outcome) for items, outcome in lists]
    reasons = assert_outcomes(project, {"type": "json", "schema": {"uniqueItems": True}}, table)
    assert reasons[0] == "answer: items 7 and 10000 are the same"


def test_pattern_properties(project):
    schema = {
        "properties": {"a": {}},
        "patternProperties": {"^n": {"type": "number"}},
        "additionalProperties": False,
    }
    table = [
        (None, '{"a": "", "n1": 1}', "passed"),
        (None, '{"n1": ""}', "failed"),
        (None, '{"b": 1}', "failed"),
    ]
    assert_outcomes(project, {"type": "json", "schema": schema}, table)


def test_a_schema_that_branches_without_end_is_stopped(project):
    schema = {"allOf": [{"items": {"$ref": "#"}}] * 2}
    [reason] = assert_outcomes(
        project, {"type": "json", "schema": schema}, [(None, "[" * 40 + "]" * 40, "error")]
    )
    assert "took more than 2 s" in reason


def test_unevaluated_items_has_a_limit(project):
    table = [(None, "[1]", "passed"), (None, "[1, 2]", "failed"), (None, json.dumps([1] * 10_001), "error")]
    schema = {"prefixItems": [{}], "unevaluatedItems": False}
    assert_outcomes(project, {"type": "json", "schema": schema}, table)


def test_unevaluated_properties_searches_under_the_time_limit(project):
    schema = {"unevaluatedProperties": False, "allOf": [{"patternProperties": {"^(a|aa)+$": {}}}]}
    table = [(None, json.dumps({"a" * 80 + "!": 1}), "error"), (None, '{"aa": 1}', "passed")]
    assert "took more than" in assert_outcomes(project, {"type": "json", "schema": schema}, table)[0]


def test_unevaluated_properties_agrees_with_the_library():
    rng = random.Random(3)

    def schema(depth):
        key, leaf = rng.choice("abc"), rng.choice([True, False, {"type": "integer"}])
        parts = [{"properties": {key: leaf}}, {"patternProperties": {key: leaf}}, {"required": [key]}]
        parts += [{"additionalProperties": leaf}, {"unevaluatedProperties": leaf}, {"$ref": "#/$defs/b"}]
        if depth:
            one, other = schema(depth - 1), schema(depth - 1)
            parts += [{word: [one, other]} for word in ("allOf", "anyOf", "oneOf")]
            parts += [
                {"if": one, "then": other},
                {"if": one, "else": other},
                {"dependentSchemas": {key: one}},
            ]
        return rng.choice(parts) | rng.choice(parts)

    for _ in range(300):
        whole = schema(2) | {"unevaluatedProperties": False, "$defs": {"b": {"properties": {"b": True}}}}
        misfit, reference = schema_checker(whole), Draft202012Validator(whole)
        for _ in range(5):
            value = {key: rng.choice([1, "x"]) for key in rng.sample("abc", rng.randrange(3))}
            assert (misfit(value) is None) == reference.is_valid(value), (whole, value)
