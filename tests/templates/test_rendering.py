import pytest

from evalspec.errors import FatalError, NotProducedError, RowError
from evalspec.language.templates import check_template, compile_template
from support.scopes import NAMES_WITH_ENV, ROW, scope

# A comment renders as nothing, and takes a plain template through Jinja.
BOTH_ENGINES = pytest.mark.parametrize("suffix", ["", "{# #}"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("no braces", "no braces"),
        ("{{ row.limit }}", 100),
        ("{{row.allowed}}", ["A1", "A2"]),
        ("{{ params.nothing }}", None),
        ("{{ row.limit + 1 }}", 101),
        ("{{ row.amount_text }}", "40"),
        ("{{ row.limit }}\n", "100\n"),
        ("{{ row.allowed | map('lower') }}", ["a1", "a2"]),
        ("{{ {'id': row['order id']} }}", {"id": "A1"}),
        ("{{ row.items[0].keys }}", 2),
        ("{{ '$%.2f, 100%% %s' | format(row.limit, row.vip) }}", "$100.00, 100% true"),
        ("{{ row.items | map(attribute='keys') | sum }}", 2),
        ("{{ row.vip ~ row.allowed }} {{ [1, true, none] | join(',') }}", 'true["A1", "A2"] 1,true,null'),
        ('{{ "<a\'é>" | tojson }}', '"<a\'é>"'),
        ("{% for a in row.allowed %}{{ loop.index }}={{ a }} {% endfor %}", "1=A1 2=A2 "),
        ("{% for k, v in row.prices | items %}{{ k }}:{{ v }}{% endfor %}", "A1:40"),
        ("{% set n = row.amount_text | int %}{{ n * 2 }}{{ '-' * 2 }}{{ range(2) }}", "80--[0, 1]"),
        ("{% raw %}{{ row.x }}{% endraw %}", "{{ row.x }}"),
        ("{{ row.none | default('-') }}{{ row.none.deeper | default('-') }}{{ row.none or '-' }}", "---"),
        ("{% if row.none %}a{% endif %}{{ 'b' if row.none is defined }}{{ row.none is none }}", "true"),
        ("{{ env.OTHER | default('d') }}{% if output.latency is defined %}x{% endif %}", "d"),
    ],
)
def test_values(source, expected):
    assert check_template(source, NAMES_WITH_ENV).problems == ()
    assert repr(compile_template(source)(scope())) == repr(expected)


@BOTH_ENGINES
def test_data_is_json_in_text_and_is_never_rendered_or_escaped(suffix):
    render = compile_template("<{{ row.tricky }}|{{ row.items }}|{{ row.vip }}|{{ row.blank }}>\n" + suffix)
    assert render(scope()) == f'<{ROW["tricky"]}|[{{"sku": "x", "keys": 2}}]|true|>\n'


@BOTH_ENGINES
@pytest.mark.parametrize(
    ("path", "output", "fault", "words"),
    [
        ("row.none", {}, RowError, "`row.none`"),
        ("row.values", {}, RowError, "`row.values`"),
        ("row.message.__class__", {}, RowError, "no value"),
        ("env.API_KEY", {}, FatalError, "API_KEY is not set"),
        ("output.answer", {"answer": None}, NotProducedError, "no answer"),
        ("output.data.score", {}, NotProducedError, "no data"),
        ("output.data.score", {"data": {}}, NotProducedError, "`output.data.score`"),
        ("output.tool_calls", {"tool_calls": None}, RowError, "did not report"),
        ("output.usage.cost", {"usage": {}}, RowError, "did not report"),
    ],
)
def test_missing_values(path, output, fault, words, suffix):
    with pytest.raises(fault, match=words):
        compile_template("{{ " + path + " }}" + suffix)(scope(**output))


@pytest.mark.parametrize(
    ("source", "output", "fault"),
    [
        ("{% for c in output.tool_calls %}{{ c.result }}{% endfor %}", {}, NotProducedError),
        ("{% set a = output.answer %}{{ a | upper }}", {"answer": None}, NotProducedError),
        ("{% if output.tool_calls %}x{% endif %}", {"tool_calls": None}, RowError),
        ("{{ output.tool_calls | default([]) }}", {"tool_calls": None}, RowError),
        ("{{ row.none | map('upper') }}", {}, RowError),
        ("{{ [row.none] }}", {}, RowError),
        ("{{ row.items | map(attribute='nope') }}", {}, RowError),
        ("{% if row.none == 1 %}x{% endif %}", {}, RowError),
        ("{{ row.message | int }}", {}, RowError),
        ("{{ row.message + 1 }}", {}, RowError),
        ("{{ row.message.upper() }}", {}, RowError),
    ],
)
def test_nothing_unfit_renders_quietly(source, output, fault):
    with pytest.raises(fault):
        compile_template(source)(scope(**output))


@pytest.mark.parametrize(
    "source",
    [
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'a' * 10000000000 }}",
        "{{ 10000000000 * [1] }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ range(10 ** 12) }}",
        "{{ 'a' | indent(10 ** 10) }}",
        "{{ 1 | round(-(10 ** 9)) }}",
        "{{ ('a' * 100000) | replace('a', 'b' * 100000) }}",
        "{{ range(50000) | join('b' * 100000) }}",
        "{{ [1] | map('#step', 'keep') }}",
        "{% set r = range(1000) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% for a in range(10000) %}" + "text " * 1000 + "{% endfor %}",
        "{% set a = 'aa' %}" + "{% set a = a ~ a %}" * 60,
        "{% set a = 'aa' %}" + "{% set a = [a, a] %}" * 60,
        "{% set a = 9 %}" + "{% set a = a * a %}" * 60,
    ],
    ids=lambda source: source[:40],
)
def test_runaway_templates_are_refused(source):
    assert check_template(source, {}).problems == ()
    with pytest.raises(RowError):
        compile_template(source)({})


@BOTH_ENGINES
def test_output_size_is_limited(suffix):
    with pytest.raises(RowError, match="more than 20,000,000"):
        compile_template("{{ row.big }}" * 30 + suffix)(scope({"big": "a" * 1_000_000}))


CELLS = {"row": {"n": "7", "m": "10", "flag": "FALSE", "tags": "a,b", "calls": [{"x": "7"}], "k": 7}}


@pytest.mark.parametrize(
    "source",
    [
        "{{ row.n == 7 }}",
        "{{ row.k != '7' }}",
        "{{ row.n in [7, 8] }}",
        "{{ row.n not in (7, 8) }}",
        "{{ [row.n] == [7] }}",
        "{{ row.n is eq 7 }}",
        "{{ row.n < row.m }}",
        "{{ row.calls | selectattr('x', '==', 7) }}",
        "{{ row.n * 2 }}",
        "{{ row.n + row.m }}",
        "{{ row.tags | join('-') }}",
        "{% if row.flag %}x{% endif %}",
        "{{ 'x' if row.k and not row.flag }}",
    ],
)
def test_text_never_passes_for_a_number_a_boolean_or_a_list(source):
    with pytest.raises(RowError, match=r"dataset\.columns"):
        compile_template(source)(CELLS)


@pytest.mark.parametrize(
    "source",
    ["1 < row.k <= 7.0", "row.n | int == 7", "row.n not in ['a', 1]", "'a' in row.tags", "row.k != none"],
)
def test_sound_comparisons_hold(source):
    assert compile_template("{{ " + source + " }}")(CELLS) is True


@pytest.mark.parametrize("call", ["'%999999999d' | format(1)", "'%*d' | format(9, 1)", "'%d' | format('7')"])
def test_format_refuses_wide_padding_and_text_for_a_number(call):
    with pytest.raises(RowError):
        compile_template("{{ " + call + " }}")({})
