"""A dataset on orq, as the rows of a run."""

from pathlib import Path
from typing import Any

from evalspec.datasets import DatasetError, Row, RowReader
from evalspec.datasets.list_lookalikes import ListLookalike
from evalspec.datasets.misspellings import column_suspects, misspelt
from evalspec.datasets.near_labels import refuse_near_labels
from evalspec.datasets.unread_checks import holds_checks, is_read_by_code, unread_columns, unread_message
from evalspec.errors import FatalError
from evalspec.kinds import Context
from evalspec.language.expr.suggest import did_you_mean
from evalspec.orq.datapoints import Layout
from evalspec.plan import Dataset, Plan
from evalspec.plan.fingerprints import encode_sorted
from evalspec.providers.orq import Connection, Lister, Resource, find, list_all, segment
from evalspec.reports.escape import terminal_text
from evalspec.results import DatasetInfo
from evalspec.services.http import HttpError


async def fetch_dataset(context: Context) -> tuple[DatasetInfo, list[dict[str, Any]]]:
    """Every datapoint, checked, as records for a `RowReader`."""
    dataset = context.plan.dataset
    orq = Connection(context.environment, context.http)
    name = dataset_name(dataset)
    found = await find_dataset(orq.lister("/v2/datasets"), name) if "name" in dataset.options else name
    if found is None:
        raise unknown_dataset(dataset)
    datapoints = await list_datapoints(orq.lister(f"/v2/datasets/{segment(found)}/datapoints"), dataset)
    if not datapoints:
        remedy = "Fill it with `evalspec sync`." if dataset.files else "Add some in the Studio."
        raise FatalError(f"the orq dataset `{name}` has no rows. {remedy}")
    layout = Layout(dataset, RowReader(dataset, context.folder))
    if layout.is_half_filled(len(datapoints)):
        raise FatalError(f"the orq dataset `{name}` is only partly filled. Finish it with `evalspec sync`.")
    stored = StoredDataset(dataset, layout, datapoints)
    stored.check_columns()
    stored.check_spellings(context.plan)
    stored.refuse_unread_checks(context.plan, context.folder)
    return DatasetInfo(source=f"{name} on orq", rows=len(stored.rows), orq_id=found), stored.records


def dataset_name(dataset: Dataset) -> str:
    return str(dataset.options.get("name") or dataset.options["id"])


def unknown_dataset(dataset: Dataset) -> FatalError:
    can_create = dataset.files and "name" in dataset.options
    remedy = "Create it with `evalspec sync`." if can_create else "Check the name and the key's project."
    return FatalError(f"orq has no dataset `{dataset_name(dataset)}`. {remedy}")


async def find_dataset(lister: Lister, name: str) -> str | None:
    found = await find(lister, "dataset", "display_name", name)
    return found["_id"] if found else None


async def list_datapoints(lister: Lister, dataset: Dataset) -> list[Resource]:
    try:
        return await list_all(lister)
    except HttpError as error:
        if error.status == 404:
            raise unknown_dataset(dataset) from None
        raise


class StoredDataset:
    def __init__(self, dataset: Dataset, layout: Layout, datapoints: list[Resource]) -> None:
        self._dataset = dataset
        self._layout = layout
        # orq lists in no promised order, and all the shards of a run must agree on one.
        pairs = sorted(
            ((layout.values(each), each["_id"]) for each in datapoints), key=lambda pair: self._place(pair[0])
        )
        self._ids = [datapoint_id for _, datapoint_id in pairs]
        self.records = [{"inputs": values} for values, _ in pairs]
        try:
            self.rows: list[Row] = list(RowReader(dataset, Path(), self.records))
        except DatasetError as error:
            place = "" if error.index is None else f" (datapoint {self._ids[error.index]})"
            raise self._error(f"{error.explanation}{place}") from None
        self._columns = list(dict.fromkeys(name for row in self.rows for name in row.values))

    def check_spellings(self, plan: Plan) -> None:
        """What the compiler checks on local rows, so that no row skips a check for a typo."""
        dataset = self._dataset
        conditions = {f"`when` of `{name}`": each.when for name, each in plan.scorers.items() if each.when}
        conditions |= {f"`where` of `{name}`": each.where for name, each in plan.groups.items() if each.where}
        refuse_near_labels(conditions, plan.params, self.rows)
        meant = {*dataset.reads, *dataset.columns, dataset.id or "id", dataset.trial}
        unread = sorted(set(self._columns) - meant)
        for error in misspelt(column_suspects(unread, dataset.reads), self.rows):
            raise self._error(error.explanation)
        for column, is_ban in dataset.searched:
            suspect = ListLookalike(column, is_ban=is_ban)
            if suspect.may_be_list(self.rows) and suspect.example:
                raise self._error(suspect.error().explanation)

    def refuse_unread_checks(self, plan: Plan, folder: Path) -> None:
        for column in unread_columns(self._columns, self._dataset):
            row = next((row for row in self.rows if holds_checks(row.values.get(column))), None)
            if row and not is_read_by_code(column, plan.scorers.values(), folder):
                fix = "Keep such rows in a file and add a `row_checks` scorer, or rename the column."
                raise self._error(f"{unread_message(row, column)}. {fix}")

    def check_columns(self) -> None:
        """A column may be missing from some rows, unless the suite reads it and every local row has it."""
        columns = self._columns
        for name in (*self._dataset.reads, *self._dataset.columns):
            if name not in columns:
                close = did_you_mean(name, columns)
                hint = (
                    f"Did you mean `{close}`?" if close else f"Add it; they have {', '.join(columns):.200}."
                )
                raise self._error(f"no row has the column `{name}`. {hint}")
        required = self._layout.in_every_row.intersection(self._dataset.reads)
        for row, datapoint_id in zip(self.rows, self._ids, strict=True):
            if missing := required - row.values.keys():
                raise self._error(
                    f"the row `{row.id}` (datapoint {datapoint_id}) has no `{min(missing)}`, "
                    "which the suite reads. Add it in the Studio."
                )

    def _place(self, values: dict[str, Any]) -> list[tuple[int, bytes]]:
        """By id, trial and content. Shorter numbers come first, so that 2 is before 10."""
        parts = (values.get(self._dataset.id or "id"), values.get(self._dataset.trial or ""), values)
        return [(len(str(part)) if type(part) is int else 0, encode_sorted(part)) for part in parts]

    def _error(self, message: str) -> FatalError:
        return FatalError(terminal_text(f"the orq dataset `{dataset_name(self._dataset)}`: {message}"))
