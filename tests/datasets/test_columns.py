import json

import pytest

MISSING = "(missing)"


def cell(text, delimiter=","):
    return f'id{delimiter}x\na{delimiter}"{text.replace(chr(34), chr(34) * 2)}"\n'


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("text", "007", "007"),
        ("text", "", ""),
        ("number", " 7 ", 7),
        ("number", "−1.5e3", -1500.0),
        ("number", "1.234", 1.234),
        ("number", "1,234.5", 1234.5),
        ("number", "1,234,567", 1234567),
        ("number", "12345678901234567890", 12345678901234567890),
        ("number", " ", MISSING),
        ("boolean", "TRUE", True),
        ("boolean", "yes", True),
        ("boolean", "No", False),
        ("boolean", "0", False),
        ("boolean", "", MISSING),
        ("list", "007, b,", ["007", "b"]),
        ("list", '["a, b", 1]', ["a, b", 1]),
        ("list", "", []),
        ("json", '{"a": [null]}', {"a": [None]}),
        ("json", "", MISSING),
    ],
)
def test_text_converts_alike_from_every_source(files, kind, text, expected):
    for name, content in (("a.csv", cell(text)), ("a.jsonl", json.dumps({"x": text}))):
        value = files.values(name, content, columns={"x": kind})[0].get("x", MISSING)
        assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("text", 7, "7"),
        ("text", True, "true"),
        ("number", 1.5, 1.5),
        ("number", None, MISSING),
        ("boolean", False, False),
        ("list", None, []),
        ("list", 7, [7]),
        ("json", {"a": 1}, {"a": 1}),
    ],
)
def test_typed_values_convert(files, kind, value, expected):
    assert (
        files.values("a.jsonl", json.dumps({"x": value}), columns={"x": kind})[0].get("x", MISSING)
        == expected
    )


def test_a_list_column_that_is_absent_does_not_become_empty(files):
    assert files.values("a.jsonl", '{"forbiden": ["x"]}', columns={"forbidden": "list"}) == [
        {"forbiden": ["x"]}
    ]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *(
            ("number", text)
            for text in ("1,5", "1.234,5", "1,234", "NaN", "inf", "1e999", "1_0", "5%", "1 2")
        ),
        ("boolean", "maybe"),
        ("list", "['a' 'b']"),
        ("list", '{"a": 1}'),
        ("json", "{a: 1}"),
        ("json", "NaN"),
    ],
)
def test_a_doubtful_cell_is_refused(files, kind, text):
    assert files.error("a.csv", cell(text), columns={"x": kind}).startswith(
        f"a.csv:2: {text!r} in the column `x`"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,5", 1.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("0,125", 0.125), ("1.5", 1.5)],
)
def test_a_file_with_semicolons_may_have_decimal_commas(files, text, expected):
    assert files.values("a.csv", cell(text, ";"), columns={"x": "number"})[0]["x"] == expected


@pytest.mark.parametrize("text", ["1.234", "1,234"])
def test_a_mark_that_could_be_either_is_refused(files, text):
    error = files.error("a.csv", cell(text, ";"), columns={"x": "number"})
    assert error.endswith("could be two numbers; write 1234 or 1.2340")


@pytest.mark.parametrize("cell", ["a;b", "a | b", "a\nb", '"a, b", c'])
def test_a_list_in_another_notation_is_not_taken_for_one_item(files, cell):
    content = 'id,tags\n1,"{}"\n'.format(cell.replace('"', '""'))
    assert "several ways" in files.error("rows.csv", content, columns={"tags": "list"})
