"""Streams a dataset's rows, whatever they are stored in."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from evalspec.datasets.formats import open_source
from evalspec.datasets.ids import ContentIds, Seen, label
from evalspec.datasets.model import MAX_DEPTH, TOO_DEEP, DatasetError, Row, without_checks
from evalspec.datasets.row_files import RowFiles
from evalspec.datasets.sources import Reading, Source, UnnamedReads, given_records
from evalspec.plan.fingerprints import encode_sorted
from evalspec.plan.model import Dataset

_BRACKET = ord("[")  # Python finds a number in bytes much sooner than it finds bytes.


class RowReader:
    """Iterating gives the rows or raises `DatasetError`; after that, `count` and `fingerprint` are set.

    Rows come from `records` if given, else from the dataset's files or its `rows` option. `trusted` skips
    the checks for duplicates and depth, for rows that passed them before: compare fingerprints to be sure.
    """

    def __init__(
        self,
        dataset: Dataset,
        folder: Path,
        records: Iterable[dict[str, Any]] | None = None,
        *,
        trusted: bool = False,
        unnamed: UnnamedReads = UnnamedReads(),  # noqa: B008
        row_files: RowFiles | None = None,
    ) -> None:
        self.dataset = dataset
        self.folder = folder
        self.trusted = trusted
        self.reading = Reading(dataset, unnamed, trusted)
        self.row_files = row_files or RowFiles(folder)
        if records is None and not dataset.files:
            records = dataset.options.get("rows", ())
        self.records = None if records is None else list(records)
        self.count = 0
        self.fingerprint = ""

    def __iter__(self) -> Iterator[Row]:
        dataset, checked = self.dataset, not self.trusted
        seen, content_ids = Seen(), ContentIds()
        trials: dict[str, int] = {}
        content = sha256()
        count = trial = 0
        for file in dataset.files if self.records is None else (None,):
            with self._open(file) as source:
                id_column, values_of, count_before = source.id_column, source.values, count
                for line, record in source.records:
                    try:
                        values = values_of(record)
                        encoded = encode_sorted(values)
                        key = row_id = label(values.get(id_column), id_column)
                        if not row_id:
                            self._check_id_is_optional(values, id_column)
                            key = row_id = content_ids.of(without_checks(values, dataset))
                        elif dataset.trial:
                            key = self._key(row_id, values)
                            trials[row_id] = trial = trials.get(row_id, -1) + 1
                        if checked:
                            if not seen.add(key):
                                self._check_duplicate(key, count)
                            if _BRACKET in encoded or encoded.rfind(b"{") > 0:
                                _check_depth(values, encoded)
                    except DatasetError as error:
                        error.line = line
                        raise
                    except RecursionError:
                        raise DatasetError(*TOO_DEEP, line=line) from None
                    except (TypeError, UnicodeError) as error:
                        raise DatasetError(f"the row is no JSON ({error})", "mend it", line=line) from None
                    content.update(encoded)
                    count += 1
                    yield Row(row_id, trial, values, file, line if file else None)
                # Beside full files, a failed export would quietly shrink the gate.
                if count == count_before and file and len(dataset.files) > 1:
                    raise DatasetError("the file has no rows", "fill it, or leave it out of `path`")
        self.count, self.fingerprint = count, content.hexdigest()[:24]

    @contextmanager
    def _open(self, file: str | None) -> Iterator[Source]:
        """Also gives each error its place: the file, or else the row's number."""
        try:
            if file is None:
                yield Source(self.reading, given_records(self.records or ()))
            else:
                with ExitStack() as stack:
                    path, columns = self.folder / file, self.reading.option("files")
                    source = open_source(self.reading, path, stack)
                    if columns:
                        source.read_files = partial(self.row_files.fill, columns=columns, folder=path.parent)
                    yield source
        except DatasetError as error:
            error.file = file
            if file is None and error.line:
                error.message = f"row {error.line}: {error.message}"
                error.index, error.line = error.line - 1, None
            raise

    def _check_id_is_optional(self, values: dict[str, Any], id_column: str) -> None:
        if self.dataset.id or self.dataset.trial:
            raise _missing(values, id_column, "id")

    def _key(self, row_id: str, values: dict[str, Any]) -> str:
        """What no two rows may share."""
        column = self.dataset.trial
        if not column:
            return row_id
        trial = label(values.get(column), column)
        if not trial:
            raise _missing(values, column, "trial")
        return f"{row_id}\0{trial}"

    def _check_duplicate(self, key: str, count: int) -> None:
        """Only hashes were kept, so the first place is found by reading again."""
        again = RowReader(self.dataset, self.folder, self.records, trusted=True, row_files=self.row_files)
        for number, row in enumerate(islice(again, count), 1):
            if self._key(row.id, row.values) != key:
                continue
            first = f"{row.file}:{row.line}" if row.file else f"row {number}"
            if column := self.dataset.trial:
                what = f"the id {row.id!r:.80} with `{column}` {row.values[column]!r:.80}"
                raise DatasetError(f"{what} is also at {first}", f"remove one, or give it another `{column}`")
            raise DatasetError(
                f"the id {row.id!r:.80} is also at {first}",
                "give each row its own id or, for recorded repeats, "
                "set `trial` to the column that tells them apart",
            )


def _missing(values: dict[str, Any], column: str, option: str) -> DatasetError:
    if column in values:
        return DatasetError(f"`{column}` is blank", f"give every row its {option}")
    columns = ", ".join(values)
    return DatasetError(f"this row has no `{column}`", f"add it, or set `{option}` to one of: {columns:.200}")


def _check_depth(values: dict[str, Any], encoded: bytes) -> None:
    if encoded.count(b"{") + encoded.count(b"[") <= MAX_DEPTH:
        return
    level: list[Any] = [values]
    for _ in range(MAX_DEPTH):
        children = (each.values() if type(each) is dict else each for each in level)
        level = [child for items in children for child in items if type(child) in (dict, list)]
        if not level:
            return
    raise DatasetError(*TOO_DEEP)
