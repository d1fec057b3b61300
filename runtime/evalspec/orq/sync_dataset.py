"""Creates a suite's dataset on orq, or compares it with the one that is there."""

from collections import defaultdict
from pathlib import Path

from evalspec.orq.changes import Change
from evalspec.orq.datapoints import Layout, Values
from evalspec.orq.datasets import StoredDataset, dataset_name, find_dataset, list_datapoints, unknown_dataset
from evalspec.orq.sdk import Sdk
from evalspec.plan import Plan
from evalspec.reports.figures import counted
from evalspec.reports.wording import listed
from evalspec.rows import Row, RowReader

_BATCH = 5000
_UNFINISHED = " (being filled)"


class DatasetSync:
    def __init__(self, plan: Plan, sdk: Sdk) -> None:
        self._dataset = plan.dataset
        self._path = plan.orq.path
        self._sdk = sdk
        self._api = sdk.orq.datasets
        self._name = dataset_name(plan.dataset)
        self._local = list(RowReader(plan.dataset, Path(plan.folder)))
        self._layout = Layout(plan.dataset, self._local)

    async def run(self, dry_run: bool) -> Change:
        found = await self._find(self._name) if "name" in self._dataset.options else self._name
        if found is None and not self._local:
            raise unknown_dataset(self._dataset)
        stored = await self._stored(found) if found else []
        if stored or not self._local:
            outcome = f"exists, {counted(len(stored), 'row')}"
            return Change("dataset", self._name, found, outcome, self._differences(stored))
        if dry_run:
            outcome = f"would be {'filled' if found else 'created'}, {counted(len(self._local), 'row')}"
            return Change("dataset", self._name, found, outcome)
        filled = await self._fill(found)
        stored = await self._stored(filled)
        outcome = f"{'filled' if found else 'created'}, {counted(len(stored), 'row')}"
        return Change("dataset", self._name, filled, outcome, self._differences(stored))

    async def _fill(self, found: str | None) -> str:
        """While it takes several requests, it goes by another name, so that no run is judged on a part."""
        draft_name = self._name + _UNFINISHED
        draft = None if found else await self._find(draft_name)
        if (dataset_id := found or draft) is None:
            created = await self._sdk.call(self._api.create_async, display_name=self._name, path=self._path)
            dataset_id = str(created["_id"])
        rows = _unmatched(self._local, await self._stored(draft)) if draft else self._local
        if not draft and len(rows) > _BATCH and "name" in self._dataset.options:
            await self._rename(draft := dataset_id, draft_name)
        for start in range(0, len(rows), _BATCH):
            batch = [self._layout.datapoint(row.values) for row in rows[start : start + _BATCH]]
            await self._sdk.send(self._api.create_datapoint_async, dataset_id=dataset_id, request_body=batch)
        if draft:
            await self._rename(draft, self._name)
        return dataset_id

    async def _find(self, name: str) -> str | None:
        return await find_dataset(self._sdk.lister(self._api.list_async), name)

    async def _rename(self, dataset_id: str, name: str) -> None:
        await self._sdk.send(self._api.update_async, dataset_id=dataset_id, display_name=name)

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
