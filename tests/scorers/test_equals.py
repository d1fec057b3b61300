from support.scoring import assert_outcomes

EQUALS = {"type": "equals", "expected": "{{ row.expected }}"}


def test_text(project):
    table = [
        ("Paris", "paris", "failed"),
        ("Paris", " Paris\n", "passed"),
        ("Paris", "Paris.", "failed"),
        ("caf\u00e9 isn't", "cafe\u0301\u00a0isn’t", "passed"),
        ("102", "10²", "failed"),
        ("7", "7.0", "failed"),
        ("Paris", None, "not produced"),
        (" ", "", "error"),
        (None, "null", "error"),
    ]
    assert assert_outcomes(project, EQUALS, table)[0] == 'the answer is "paris", not "Paris"'


def test_values_that_are_not_text(project):
    table = [
        ({"a": [1, True]}, '{"a": [1, 1]}', "failed"),
        ({"a": 1, "b": 2}, '```json\n{"b": 2.0, "a": 1}\n```', "passed"),
        ({"a": 1}, '{"a": 1, "b": 2}', "failed"),
        ({"a": 1}, "a is 1", "not produced"),
        (7, "7.0", "passed"),
        (7, "17", "failed"),
        (0, "0", "passed"),
        (1, "true", "failed"),
        (False, "False", "passed"),
    ]
    assert assert_outcomes(project, EQUALS, table)[0] == "answer.a[1] is 1, not true"


def test_ignore_case(project):
    table = [("Straße", "STRASSE", "passed"), ({"a": "X"}, '{"a": "x"}', "passed"), ("é", "E", "failed")]
    assert_outcomes(project, EQUALS | {"ignore_case": True}, table)


def test_long_texts_are_quoted_where_they_part(project):
    [reason] = assert_outcomes(project, EQUALS, [("x" * 500 + " yes", "x" * 500 + " no", "failed")])
    assert reason == f'the answer is "…{"x" * 19} no", not "…{"x" * 19} yes"'


def test_a_list_meant_as_alternatives_names_the_remedy(project):
    table = [(["Paris", "Rome"], "Rome", "not produced")]
    assert (
        "`expr`" in assert_outcomes(project, {"type": "equals", "expected": "{{ row.expected }}"}, table)[0]
    )


def test_exact_keeps_spaces_quotes_and_spellings(project):
    table = [("a", "a\n", "failed"), ("it's", "it’s", "failed"), (7, "7.0", "failed"), (" ", " ", "passed")]
    assert_outcomes(project, {"type": "equals", "expected": "{{ row.expected }}", "exact": True}, table)
