"""Creates a suite's dataset on orq, or compares it with the one that is there."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from evalspec.datasets import Row, RowReader
from evalspec.errors import FatalError
from evalspec.orq.changes import Change
from evalspec.orq.datapoints import BATCH, Layout, Values
from evalspec.orq.datasets import StoredDataset, dataset_name, find_dataset, list_datapoints, unknown_dataset
from evalspec.orq.sdk import Sdk
from evalspec.phrases import counted
from evalspec.plan import Plan
from evalspec.reports.wording import listed


class DatasetSync:
    def __init__(self, plan: Plan, sdk: Sdk) -> None:
        self._dataset = plan.dataset
        self._path = plan.orq.path
        self._sdk = sdk
        self._api = sdk.orq.datasets
        self._name = dataset_name(plan.dataset)
        self._folder = Path(plan.folder)
        self._local = list(RowReader(plan.dataset, self._folder))
        self._layout = Layout(plan.dataset, self._local)

    async def run(self, dry_run: bool) -> Change:
        found = await self._find() if "name" in self._dataset.options else self._name
        if found is None and not self._local:
            raise unknown_dataset(self._dataset)
        stored = await self._stored(found) if found else []
        if not self._local or (stored and not self._layout.is_half_filled(len(stored))):
            outcome = f"exists, {counted(len(stored), 'row')}"
            return Change("dataset", self._name, found, outcome, self._differences(stored))
        if dry_run:
            outcome = f"would be {'filled' if found else 'created'}, {counted(len(self._local), 'row')}"
            return Change("dataset", self._name, found, outcome)
        filled = found or await self._create()
        await self._fill(filled, stored)
        stored = await self._stored(filled)
        outcome = f"{'filled' if found else 'created'}, {counted(len(stored), 'row')}"
        return Change("dataset", self._name, filled, outcome, self._differences(stored))

    async def _create(self) -> str:
        created = await self._sdk.call(self._api.create_async, display_name=self._name, path=self._path)
        dataset_id = created.get("_id") or await self._find()
        if not dataset_id:
            raise FatalError(f"orq gave no id for the new dataset `{self._name}`. Check ORQ_BASE_URL.")
        return str(dataset_id)

    async def _fill(self, dataset_id: str, stored: list[Row]) -> None:
        present = {(row.id, row.trial) for row in stored}
        rows = zip(self._local, self._as_written(), strict=True)
        due = [(row.values, written) for row, written in rows if (row.id, row.trial) not in present]
        for start in range(0, len(due), BATCH):
            batch = [self._layout.datapoint(*each) for each in due[start : start + BATCH]]
            await self._sdk.send(self._api.create_datapoint_async, dataset_id=dataset_id, request_body=batch)

    def _as_written(self) -> Iterator[Values]:
        """The rows without the conversions of `columns`, apart from those that tell a file's types."""
        columns = self._dataset.columns
        scalars = {name: kind for name, kind in columns.items() if kind not in ("list", "json")}
        if all(file.lower().endswith((".json", ".jsonl", ".ndjson")) for file in self._dataset.files):
            scalars = {}
        # A table's header takes the spelling of the names that the suite uses.
        dataset = replace(self._dataset, columns=scalars, reads=(*self._dataset.reads, *columns))
        return (row.values for row in RowReader(dataset, self._folder, trusted=True))

    async def _find(self) -> str | None:
        return await find_dataset(self._sdk.lister(self._api.list_async), self._name)

    async def _stored(self, dataset_id: str) -> list[Row]:
        lister = self._sdk.lister(self._api.list_datapoints_async, dataset_id=dataset_id)
        return StoredDataset(self._dataset, self._layout, await list_datapoints(lister, self._dataset)).rows

    def _differences(self, stored: list[Row]) -> list[str]:
        if not self._local:
            return []
        ours = {row.id: row.values for row in _unmatched(self._local, stored)}
        theirs = {row.id: row.values for row in _unmatched(stored, self._local)}
        groups = {
            f"only in {', '.join(self._dataset.files)}": [name for name in ours if name not in theirs],
            "only on orq": [name for name in theirs if name not in ours],
            "edited": [
                f"{name} ({', '.join(_changed_columns(values, theirs[name]))})"
                for name, values in ours.items()
                if name in theirs
            ],
        }
        return [f"{counted(len(ids), 'row')} {how}: {listed(ids, 10)}" for how, ids in groups.items() if ids]


def _unmatched(rows: list[Row], others: list[Row]) -> list[Row]:
    by_id = defaultdict(list)
    for row in others:
        by_id[row.id].append(row.values)
    return [row for row in rows if row.values not in by_id[row.id]]


def _changed_columns(ours: Values, theirs: Values) -> list[str]:
    return [name for name in ours | theirs if ours.get(name, ...) != theirs.get(name, ...)]
