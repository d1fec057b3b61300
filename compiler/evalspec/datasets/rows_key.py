"""Which list holds the rows, in a JSON or YAML file that is an object."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from evalspec.datasets.model import DatasetError

T = TypeVar("T")


def pick_rows(
    top: Mapping[str, T],
    rows_key: str | None,
    holds_rows: Callable[[T], bool],
    entries: Callable[[T], Mapping[str, T]],
) -> T:
    """`entries` gives those of an object, and none for any other value."""
    if rows_key is None:
        lists = [key for key, value in top.items() if holds_rows(value)]
        if len(lists) == 1:
            return top[lists[0]]
        if lists:
            message = f"the file holds several lists of rows ({', '.join(map(repr, lists)):.200})"
            raise DatasetError(message, "set `rows_key` to the one that you mean", line=1)
        fix = "make it a list with one object for each row, or set `rows_key` to a path such as `data.rows`"
        raise DatasetError("the file holds no list of rows", fix, line=1)
    key = rows_key
    while key not in top:
        first, dot, key = key.partition(".")
        if not dot or first not in top:
            fix = f"set `rows_key` to one of {', '.join(map(repr, top)):.200}" if top else "check `rows_key`"
            raise DatasetError(f"the file has no {rows_key!r:.80}", fix, line=1)
        top = entries(top[first])
    if not holds_rows(top[key]):
        raise DatasetError(f"{rows_key!r:.80} is no list of rows", "check `rows_key`", line=1)
    return top[key]


def refuse_rows_key(rows_key: str | None) -> None:
    if rows_key is not None:
        raise DatasetError(
            f"the file is no object, so it has no {rows_key!r:.80}", "remove `rows_key`", line=1
        )
