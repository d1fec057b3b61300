"""orq-ai-sdk, for finding and creating resources. Only `evalspec sync` imports it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import httpx
from orq_ai_sdk import Orq
from orq_ai_sdk.models import OrqError
from orq_ai_sdk.utils.logger import NoOpLogger

from evalspec.errors import FatalError
from evalspec.providers.orq import Connection, Lister, Resource, read_object
from evalspec.services.excerpts import head
from evalspec.services.http import Reply

Operation = Callable[..., Awaitable[Any]]


class Sdk(httpx.AsyncBaseTransport):
    """The SDK builds each request, and our client sends it: the SDK's own retries would repeat a write.

    It makes one call at a time.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._reply = Reply(204, {}, b"")
        # The SDK ignores ORQ_BASE_URL, and under ORQ_DEBUG its own logger prints the key.
        self.orq = Orq(
            api_key=connection.account.key,
            server_url=connection.account.base_url,
            async_client=httpx.AsyncClient(transport=self),
            debug_logger=NoOpLogger(),
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._reply = reply = await self._connection.send(
            request.method,
            str(request.url),
            headers={
                name: request.headers[name] for name in ("accept", "content-type") if name in request.headers
            },
            content=await request.aread(),
            repeatable=request.method == "GET",
        )
        return httpx.Response(reply.status, headers={"content-type": "application/json"}, content=reply.body)

    async def send(self, operation: Operation, **arguments: Any) -> Reply:
        # Only 2xx replies reach the SDK. It rejects some real ones, even after the resource was stored.
        with suppress(OrqError):
            try:
                await operation(**arguments)
            except ValueError as error:
                raise FatalError(f"orq-ai-sdk refuses the request: {head(str(error))}") from None
        return self._reply

    async def call(self, operation: Operation, **arguments: Any) -> Resource:
        return read_object(await self.send(operation, **arguments))

    def lister(self, operation: Operation, **arguments: Any) -> Lister:
        return partial(self.call, operation, **arguments)
