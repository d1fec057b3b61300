"""Journals the paid calls of batches that have not ended, so that `--resume` has them."""

import asyncio
from contextlib import suppress

from distributed import Client

from evalspec.results.storage import decode_row
from evalspec.runtime.dask.worker import lines_so_far
from evalspec.runtime.row import Record

_INTERVAL_SECONDS = 0.25
_TIMEOUT_SECONDS = 10


class Collector:
    def __init__(self, client: Client, plugin_name: str, record: Record) -> None:
        self._client = client
        self._plugin_name = plugin_name
        self._record = record
        self.collected: dict[int, int] = {}
        """How many lines are journalled, for each batch that has not ended."""

    async def keep_collecting(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL_SECONDS)
            await self.collect()

    async def collect(self) -> None:
        found = {}
        if self.collected:
            # A lost worker or scheduler is for the client's roll call to notice.
            with suppress(OSError, AttributeError):
                asking = self._client.run(lines_so_far, self._plugin_name, self.collected, on_error="ignore")
                found = await asyncio.wait_for(asking, _TIMEOUT_SECONDS)
        for batches in found.values():
            # A batch that ended meanwhile is in the journal whole, and older lines must not follow it.
            for number in batches.keys() & self.collected.keys():
                self.collected[number] += len(batches[number])
                for line in batches[number]:
                    self._record(decode_row(line), line, False)
