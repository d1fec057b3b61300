import pytest

from evalspec.datasets.yaml.composer import compose
from evalspec.datasets.yaml.nodes import YamlError, to_value

BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, text)
            for text in ("no", "on", "2024-01-02", "007", "1:30", "1_000", ".nan", "1e999", "+3120")
        ),
        ("1e-3", 0.001),
        ("-7", -7),
        (".5", 0.5),
        ("TRUE", True),
        ("~", None),
        ("", None),
        ("'1'", "1"),
        ("!!str 1", "1"),
        ("!!int '1'", 1),
    ],
)
def test_scalars(text, expected):
    value = to_value(compose(f"x: {text}"))["x"]
    assert (value, type(value)) == (expected, type(expected))


def test_nodes_keep_their_place_and_text():
    source = "🙂: é\nlist:\n  - [1.10, 'b']\n"
    inner = compose(source).values["list"].items[0]
    assert (inner.line, inner.column, source[inner.start : inner.end]) == (3, 5, "[1.10, 'b']")
    assert [(item.value, item.text, item.style) for item in inner.items] == [
        (1.1, "1.10", ""),
        ("b", "b", "'"),
    ]


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later():
    source = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}"
    assert to_value(compose(source))["c"] == {"x": 3, "y": 1, "z": 2}


def test_problems_can_be_collected():
    problems = []
    assert to_value(compose("a: 1\na: 2\nb: {{ x }}\n", problems)) == {"a": 1, "b": {}}
    places = {each.code: (each.line, each.column) for each in problems}
    assert places == {"duplicate-key": (2, 1), "complex-key": (3, 4)}


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("[" * 100_000, "limit", "more than 100 deep"),
        ("- " * 100_000, "limit", "more than 100 deep"),
        (CHAIN, "limit", "more than 100 deep"),
        (BOMB, "limit", "aliases expand"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "limit", "aliases expand"),
        ("&a [*a]", "alias", "`*a`"),
        ("<<: 1", "merge", "only mappings"),
        ("a: !!python/name:len x", "tag", "!!python/name:len"),
        ("a: 1\n---\nb: 2", "documents", "second YAML document"),
        ("a:\n\tb: 1", "syntax", "tab"),
        ("```yaml\na: 1\n```", "syntax", "code fence"),
        ("a:\xa01\nb: 2", "syntax", "no-break space"),
        ("a: \x07", "syntax", "U+0007"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals(source, code, words):
    with pytest.raises(YamlError) as caught:
        compose(source)
    assert caught.value.code == code
    assert words in caught.value.message
    assert caught.value.line >= 1
