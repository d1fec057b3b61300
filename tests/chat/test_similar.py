import pytest

from evalspec.compiler import compile_suite
from support.openai_server import embeds

SIMILAR = {"type": "similar", "expected": "{{ row.expected }}"}
EMBEDDED = SIMILAR | {"model": "e"}


def values(run, scorer, *pairs):
    rows = [{"answer": answer, "expected": expected} for answer, expected in pairs]
    return [score["value"] for score in run(rows, {"close": scorer}).scores("close")]


def test_edit_distance(run):
    pairs = [("kitten", "sitting"), (" 中🙂\n", "中🙂"), ("aXXXXXXXXX", "abcdefghij"), ("", "a"), ("A", "a")]
    assert values(run, SIMILAR, *pairs) == [4 / 7, 1, 0.1, 0, 0]
    assert values(run, SIMILAR | {"ignore_case": True}, ("A", "a")) == [1]


def test_a_blank_expected_is_an_error(run):
    rows = [{"answer": "a", "expected": "a"}, {"answer": "", "expected": " "}]
    assert run(rows, {"close": SIMILAR}).statuses("close") == ["scored", "error"]


@pytest.mark.parametrize(
    ("vectors", "cosine"),
    [
        (([0.1, 0.2, 0.3], [0.1, 0.2, 0.3]), 1),
        (([3, 4], [5, 0]), 0.6),
        (([1, 0], [-2, 0]), -1),
        (([0, 0], [1, 0]), None),
        (([1], [1, 0]), None),
        (([1, 0],), None),
    ],
)
def test_embeddings_give_a_cosine_or_an_error(run, serve, vectors, cosine):
    server = serve(embeds(*vectors))
    assert values(run, EMBEDDED, ("Lima", "It is Lima")) == [cosine]
    assert server.bodies == [{"model": "e", "input": ["Lima", "It is Lima"], "encoding_format": "float"}]


def test_a_blank_answer_is_not_embedded(run, serve):
    server = serve(embeds([1], [1]))
    assert (values(run, EMBEDDED, (" ", "Lima")), server.requests) == ([0], [])


def test_only_embeddings_are_paid_for(project):
    plan = compile_suite(
        project.suite([{"answer": "a", "expected": "b"}], {"edit": SIMILAR, "meaning": EMBEDDED})
    )
    assert [(each.step.calls, each.range.min) for each in plan.scorers.values()] == [(0, 0), (1, -1)]
