"""Journals each reply of a model within a tool loop or a conversation, and gives it back on `--resume`.

Only a chat model's reply is kept, since its request holds all that it depends on. Tools and other agents may
have state, so they run again, and from the first request that then differs the model is asked again.
"""

from collections.abc import Awaitable, Callable
from time import perf_counter, time
from typing import Any

import msgspec

from evalspec.results import Output, RowResult
from evalspec.runtime.recall import Recall, step_prefix
from evalspec.runtime.steps import Steps
from evalspec.services.meter import meter


class Trail:
    def __init__(self, steps: Steps, recall: Recall, keep: Callable[[RowResult], None]) -> None:
        self._steps = steps
        self._recall = recall
        self._keep = keep

    async def reply(self, row: RowResult, call: str, request: Any, ask: Callable[[], Awaitable[Any]]) -> Any:
        """The reply to one request of the target call whose key is `call`, as JSON values."""
        key = step_prefix(row.repeat) + self._steps.request_key(None, row.repeat, (call, request))
        spent = meter()
        if (earlier := self._recall.output(key, row.id)) and earlier.output and not earlier.redacted:
            spent.further_calls -= 1
            # The row's latency includes the time that this reply took when it was given.
            spent.waited -= earlier.output.latency or 0
            self._recall.count(earlier.called_at)
            return earlier.output.data
        started = perf_counter() - spent.waited
        reply = msgspec.to_builtins(await ask())
        output = Output(None, None, None, data=reply, latency=perf_counter() - spent.waited - started)
        self._keep(RowResult(row.id, row.repeat, row.position, {}, output, {}, request=key, called_at=time()))
        return reply
