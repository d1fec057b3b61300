"""An OTLP receiver over HTTP, on loopback."""

from collections.abc import Callable
from typing import Any

import msgspec
from aiohttp import web

from evalspec.spans import Span, TraceError, read_spans

_LARGEST_EXPORT = 256 * 2**20


class Receiver:
    def __init__(self, take: Callable[[str, list[Span]], None], refuse: Callable[[str], None]) -> None:
        """`take` gets each export with the path that it came to. `refuse` hears of unreadable ones."""
        self.port = 0
        self._take, self._refuse = take, refuse
        application = web.Application(client_max_size=_LARGEST_EXPORT)
        application.router.add_post("/{path:.*}", self._answer)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)

    async def start(self, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.port = self._runner.addresses[0][1]

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _answer(self, request: web.Request) -> web.Response:
        is_json = request.content_type == "application/json"
        # Metrics and logs may come to the same endpoint.
        if not request.path.endswith(("/v1/metrics", "/v1/logs")):
            try:
                body = await request.read()
                self._take(request.path, read_spans(msgspec.json.decode(body) if is_json else _decode(body)))
            except (TraceError, msgspec.DecodeError, web.HTTPException, web.RequestPayloadError) as error:
                self._refuse(str(error))
                return web.Response(status=400)
        return web.Response(body=b"{}" if is_json else b"", content_type=request.content_type)


def _decode(protobuf: bytes) -> Any:
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        return MessageToDict(ExportTraceServiceRequest.FromString(protobuf))
    except DecodeError as error:
        raise TraceError(str(error)) from None
