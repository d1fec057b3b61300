import random

import pytest

from evalspec.compiler import InvalidSuiteError
from support.scoring import assert_outcomes, score_rows

RETRIEVAL = {"type": "retrieval", "retrieved": "{{ output.data.found }}", "relevant": "{{ row.expected }}"}


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ({"metric": "recall", "k": 3}, "recall_3"),
        ({"metric": "recall"}, "set_recall"),
        ({"metric": "precision", "k": 5}, "P_5"),
        ({"metric": "precision"}, "set_P"),
        ({"metric": "mrr"}, "recip_rank"),
        ({"metric": "ndcg", "k": 3}, "ndcg_cut_3"),
        ({"metric": "ndcg"}, "ndcg"),
    ],
)
def test_agrees_with_trec_eval(project, options, measure):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    rng, documents = random.Random(4), list("abcdefghijkl")
    grades, rankings = {}, {}
    for query in map(str, range(200)):
        first, *others = rng.sample(documents, rng.randint(1, 6))
        grades[query] = {first: rng.randint(1, 3)} | {each: rng.randint(0, 3) for each in others}
        rankings[query] = {each: -rank for rank, each in enumerate(rng.sample(documents, rng.randint(1, 9)))}
    reference = pytrec_eval.RelevanceEvaluator(grades, {measure}).evaluate(rankings)
    rows = [{"expected": grades[query], "data": {"found": list(rankings[query])}} for query in grades]
    values = [score.value for score in score_rows(project, RETRIEVAL | options, rows, "data")]
    assert values == pytest.approx([reference[query][measure] for query in grades])


@pytest.mark.parametrize(
    ("metric", "value"), [("recall", 1 / 2), ("precision", 1 / 3), ("mrr", 1 / 2), ("ndcg", 0.386853)]
)
def test_passages_of_one_document_count_once(project, metric, value):
    found = [{"metadata": {"source": each}} for each in (1, 7, "7", "b")]
    scorer = RETRIEVAL | {"metric": metric, "k": 3, "id_key": "metadata.source"}
    [score] = score_rows(project, scorer, [{"expected": ["7", "b"], "data": {"found": found}}], "data")
    assert score.value == pytest.approx(value, abs=1e-6)
    assert score.reason == '1 of 2 relevant in the top 3, the first at rank 2; missed "b"'


def test_what_cannot_be_scored(project):
    found = {"found": ["a"]}
    table = [("a", found, "passed"), ("a", {"found": []}, "failed"), ("a", {"other": 1}, "not produced")]
    table += [(each, found, "error") for each in ([], "", "a, b", '["a"]', {"a": 0}, {"a": "1"}, [["a"]])]
    table += [("a", {"found": each}, "error") for each in ("a", {"a": 1}, [{"key": "a"}])]
    assert_outcomes(project, RETRIEVAL | {"cutoff": {"min": 1}}, table, "data")


def test_ids_can_be_written_in_the_suite(project):
    rows = [{"data": {"found": [2, 1]}}]
    for relevant, value in [([1], 0.5), ({"2": 3, "9": 1}, 1), ("9", 0)]:
        scorer = RETRIEVAL | {"relevant": relevant, "metric": "mrr"}
        assert score_rows(project, scorer, rows, "data")[0].value == value


@pytest.mark.parametrize("options", [{"k": 0}, {"retrieved": "a"}, {"relevant": "{{ output.data.found }}"}])
def test_mistakes_are_refused(project, options):
    with pytest.raises(InvalidSuiteError):
        score_rows(project, RETRIEVAL | options, [{"expected": "a", "data": {}}], "data")
