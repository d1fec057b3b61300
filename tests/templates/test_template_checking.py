import random
from contextlib import suppress

import pytest

from evalspec.errors import FatalError, NotProducedError, RowError
from evalspec.language.expr import NUMBER, output_type
from evalspec.language.templates import check_template, compile_template
from support.scopes import NAMES, NAMES_WITH_ENV, marked, scope


@pytest.mark.parametrize(
    ("source", "code", "place", "words"),
    [
        ("mesage\n{{ row.mesage }}", "unknown-column", "mesage", "`message`"),
        (
            "é\r\n\r\n {%- if row.vip -%}\r\n {{ row.mesage | upper }}{% endif %}",
            "unknown-column",
            "mesage",
            "`message`",
        ),
        ("{{ row['mesage'] }}", "unknown-column", "mesage", "`message`"),
        ("{{ message }}", "unknown-name", "message", "`row.message`"),
        ("{{ env.KEY }}", "not-visible", "env", "URLs"),
        ("{% for c in output.tool_calls %}{{ c.nmae }}{% endfor %}", "unknown-field", "nmae", "`name`"),
        ("{% set i = row.items | first %}{{ i.skew }}", "unknown-field", "skew", "sku"),
        ("{% for a in row.allowed %}{% endfor %}{{ a }}", "unknown-name", "a", "unknown name"),
        ("{% for a in row.message %}{% endfor %}", "type", "row.message", "dataset.columns"),
        ("{% if row.amount_text > 3 %}{% endif %}", "type", "row.amount_text", "dataset.columns"),
        ("{{ row.message | uper }}", "unknown-filter", "uper", "`upper`"),
        ("{{ row.message is defind }}", "unknown-test", "defind", "`defined`"),
        ("{{ row.message.upper() }}", "syntax", "upper", "x | upper"),
        ("{% include 'secrets.txt' %}", "syntax", "include", "no `include` tag"),
        ("{% import 'a' as a %}", "syntax", "import", "no `import` tag"),
        ("{% set row = 1 %}", "syntax", "row", "another name"),
        ("a\n{{ row.limit ? }}", "syntax", "?", "unexpected char"),
        ('{{"answer": 1}}', "syntax", ":", "{% raw %}"),
        ("row.message", "bare-path", "row.message", '"{{ row.message }}"'),
        ("params.verison", "bare-path", "params.verison", "plain text"),
    ],
)
def test_one_mistake_gives_one_message(source, code, place, words):
    checked = check_template(source, NAMES)
    found = marked(source, checked)
    assert found[:2] == (code, place)
    assert words in found[2]
    assert len(place) == 1 or checked.problems[0].start == source.rindex(place)


@pytest.mark.parametrize(
    "text", ["output.json", "params.yaml", "env.sh", "see row.message", '{"a": {"b": 1}}']
)
def test_ordinary_text_is_no_mistake(text):
    assert check_template(text, NAMES_WITH_ENV).problems == ()


def test_reads_name_each_column_and_variable():
    checked = check_template(
        "{{ row['limit'] }}{{ env.A | default(params.version) }}{{ row }}", NAMES_WITH_ENV
    )
    assert checked.reads == {("row", "limit"), ("env", "A"), ("params", "version"), ("row",)}


@pytest.mark.parametrize("source", ["{{ env }}", "{{ env[row.message] }}", "env.API_KEY"])
def test_env_is_read_by_name_in_braces(source):
    assert len(check_template(source, NAMES_WITH_ENV).problems) == 1


def test_expected_types_and_unreported_fields():
    assert check_template("{{ row.limit }}", NAMES, expect=NUMBER).type == NUMBER
    assert check_template("{{ row.limit }} ", NAMES, expect=NUMBER).problems[0].code == "type"
    assert (
        check_template("{{ output.usage }}", {"output": output_type(["usage"])}).problems[0].code
        == "unreported"
    )


@pytest.mark.parametrize(
    "source",
    [
        "{{ " + "(" * 3000 + "1" + ")" * 3000 + " }}",
        "{{ 1" + " + 1" * 3000 + " }}",
        "{% for a in [1] %}" * 25 + "{% endfor %}" * 25,
        "{{ 1 }}" * 20_000,
        "{{ " + "9" * 5000 + " }}",
    ],
    ids=lambda source: source[:10],
)
def test_oversized_source_is_refused(source):
    assert [problem.code for problem in check_template(source, NAMES).problems] == ["limit"]


def test_any_source_gives_problems_or_renders_or_faults():
    rng, rendered = random.Random(1), 0
    pieces = [
        *"()[]{},:.+-*/%<~|'\r\n=",
        "row",
        ".items",
        "row.none",
        "output.data",
        "env.X",
        "1",
        "1e999",
        "'a'",
        "x",
        "loop",
        "range(2)",
    ]
    pieces += [
        " if ",
        " else ",
        " is ",
        " not ",
        " in ",
        "|first",
        "|map",
        "|sum",
        "|default(1)",
        "|join",
        "odd",
        "}}{{",
        "[1:]",
    ]
    frames = [
        "{{ @ }}",
        "a {{ row.limit@ }}",
        "{% if @ %}a{% endif %}",
        "{% for x in row.items %}{{ x@ }}{% endfor %}",
        "{% set x@ %}",
        "{% @",
        "{{@",
    ]
    for _ in range(5000):
        source = rng.choice(frames).replace("@", "".join(rng.choices(pieces, k=rng.randint(1, 4))))
        problems = check_template(source, NAMES_WITH_ENV).problems
        assert all(0 <= each.start <= each.end <= len(source) for each in problems), source
        if not problems:
            with suppress(FatalError, NotProducedError, RowError):
                compile_template(source)(scope())
                rendered += 1
    assert rendered > 80
