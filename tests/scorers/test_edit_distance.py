import random

from support.scoring import score_rows

SIMILAR = {"type": "similar", "expected": "{{ row.expected }}"}


def test_accents_are_the_same_however_they_are_stored(project):
    rows = [{"expected": "été", "answer": answer} for answer in ("e\u0301te\u0301", "E\u0301TÉ", "eté")]
    scores = score_rows(project, SIMILAR | {"ignore_case": True}, rows)
    assert [score.value for score in scores] == [1, 1, 2 / 3]


def test_long_texts_are_compared_if_close_and_refused_if_not(project):
    text = "".join(random.Random(1).choices("abcdefgh", k=1_000_000))
    rows = [{"expected": text, "answer": answer} for answer in (f"x{text[1:-1]}x", "abc", text[::-1])]
    close, short, far = score_rows(project, SIMILAR, rows)
    assert (close.value, short.value, far.status) == (0.999998, 0.000003, "error")
    assert "4,900 edits" in far.reason
