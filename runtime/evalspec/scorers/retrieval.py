"""How well a ranked list of documents covers the relevant ones. The metrics are those of trec_eval."""

from collections.abc import Iterable
from math import fsum, isfinite, log2
from typing import Any

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.scorers._text import quote

_MOST_NAMED = 5


def build(options: Options, context: Context) -> Check:
    metric, k, id_key = options["metric"], options.get("k"), options["id_key"]
    retrieved_for = options.template("retrieved")
    grades_for = options.parsed("relevant", _grades)

    def check(case: Case) -> Finding:
        grades = grades_for(case.scope)
        ranked = _ranked(retrieved_for(case.scope), id_key)[:k]
        # Several passages of one document count once, at the best of their ranks.
        ranks: dict[str, int] = {}
        for rank, document in enumerate(ranked, 1):
            if document in grades:
                ranks.setdefault(document, rank)
        return Finding(_measure(metric, ranks, grades, k, len(ranked)), _reason(ranks, grades, len(ranked)))

    return check


def _measure(
    metric: str, ranks: dict[str, int], grades: dict[str, float], k: int | None, count: int
) -> float:
    if not ranks:
        return 0.0
    if metric == "recall":
        return len(ranks) / len(grades)
    if metric == "precision":
        return len(ranks) / (k or count)
    if metric == "mrr":
        return 1 / min(ranks.values())
    best = enumerate(sorted(grades.values(), reverse=True)[:k], 1)
    return _gain((rank, grades[document]) for document, rank in ranks.items()) / _gain(best)


def _gain(graded_ranks: Iterable[tuple[int, float]]) -> float:
    return fsum(grade / log2(rank + 1) for rank, grade in graded_ranks)


def _reason(ranks: dict[str, int], grades: dict[str, float], count: int) -> str:
    reason = f"{len(ranks)} of {len(grades)} relevant in the top {count}"
    if ranks:
        reason += f", the first at rank {min(ranks.values())}"
    missed = [document for document in grades if document not in ranks]
    if missed:
        more = f" and {len(missed) - _MOST_NAMED} more" if len(missed) > _MOST_NAMED else ""
        reason += f"; missed {', '.join(map(quote, missed[:_MOST_NAMED]))}{more}"
    return reason


def _id(value: Any) -> str | None:
    """7 and "7" are one id, since the keys of a mapping and the cells of a CSV are always text."""
    return str(value).strip() or None if type(value) in (str, int) else None


def _ranked(retrieved: Any, id_key: str) -> list[str]:
    if type(retrieved) is not list:
        raise RowError(f"`retrieved` is {quote(retrieved)}, not a list. Point it at the ranked documents.")
    ranked = []
    for item in retrieved:
        value = item
        for step in id_key.split(".") if type(item) is dict else ():
            value = value.get(step) if type(value) is dict else None
        document = _id(value)
        if document is None and type(item) is dict:
            raise RowError(f"the retrieved {quote(item)} has no id in `{id_key}`. Name its key in `id_key`.")
        if document is None:
            raise NotProducedError(f"the retrieved {quote(item)} is no id")
        ranked.append(document)
    return ranked


def _grades(relevant: Any) -> dict[str, float]:
    if type(relevant) is str and any(mark in relevant for mark in ",;|[{\n"):
        raise RowError(
            f"`relevant` is the text {quote(relevant)}. Declare its column as `list` or `json` in "
            '`dataset.columns`. For one id with such marks, write ["{{ … }}"].'
        )
    items = relevant if type(relevant) is list else [relevant]
    pairs = relevant.items() if type(relevant) is dict else [(item, 1) for item in items]
    grades = {}
    for value, grade in pairs:
        document = _id(value)
        if document is None or type(grade) not in (int, float) or not isfinite(grade):
            raise RowError(f"`relevant` is {quote(relevant)}. Give a list of ids, or a number for each id.")
        if grade > 0:
            grades[document] = grade
    if not grades:
        raise RowError("no document is relevant, so there is nothing to find. Skip such rows with `when`.")
    return grades
