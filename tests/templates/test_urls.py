import random
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from evalspec.errors import RowError
from evalspec.language.templates import compile_template
from support.scopes import PARAMS, scope


def url(source, value):
    return compile_template(source, url=True)(scope({"v": value}))


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("{{ row.v }}?k={{ env.TOKEN }}", "a%2Fb%20%3F?k=a/b"),
        ("{{ row.v | urlencode }}", "a%2Fb%20%3F"),
        ("{{ params.version ~ row.v }}", "2.0a%2Fb%20%3F"),
        ("{{ params.absent | default(row.v) }}", "a%2Fb%20%3F"),
        ("{% set x = row.v %}{% for y in [x] %}{{ y }}{% endfor %}", "a%2Fb%20%3F"),
        ("{{ 'x/y' if row.v else 'z' }}", "x/y"),
        ("?q={{ row.blank }}", "?q="),
    ],
)
def test_only_what_comes_from_the_row_is_encoded(tail, expected):
    assert url("{{ params.base }}/" + tail, "a/b ?") == f"{PARAMS['base']}/{expected}"


@pytest.mark.parametrize("suffix", ["", "{# #}"])
@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("{{ row.v }}", "http://other.invalid/"),
        ("http://{{ row.v }}.test.invalid/", "a"),
        ("{{ params.base }}{{ row.v }}/x", "9"),
        ("{{ params.base }}/a/{{ row.v }}/b", ".."),
        ("{{ params.base }}/a/{{ row.v }}", "."),
        ("{{ params.base }}/a/{{ row.v }}?b", ""),
        ("{{ params.base }}/a/{{ row.v }}", "../admin"),
        ("{{ params.base }}/a/{{ row.v }}{{ row.v }}", "."),
        ("{{ params.base }}/a/.{{ row.v }}", "."),
    ],
)
def test_what_cannot_be_made_safe_is_refused(source, value, suffix):
    with pytest.raises(RowError, match="URL's"):
        url(source + suffix, value)


def test_any_value_arrives_whole_or_is_refused():
    rng, arrived = random.Random(1), 0
    for _ in range(2000):
        value = "".join(rng.choices("./\\?#&=@:%;2eE \r\n\0é", k=rng.randint(0, 5)))
        try:
            parts = urlsplit(url("{{ params.base }}/a/{{ row.v }}/b?q={{ row.v }}", value))
        except RowError:
            assert not value or "." in value
            continue
        assert (parts.netloc, parts.fragment) == ("127.0.0.1:9", "")
        assert [unquote(segment) for segment in parts.path.split("/")] == ["", "a", value, "b"]
        assert parse_qs(parts.query) == {"q": [value]}
        arrived += 1
    assert arrived > 1400
