"""Spans from an export request in OTLP's JSON form."""

import base64
from collections.abc import Iterator
from typing import Any

from evalspec.spans.model import Span, TraceError


def read_spans(request: Any) -> list[Span]:
    if type(request) is not dict or (request and "resourceSpans" not in request):
        raise TraceError("this is no OTLP export: it has no `resourceSpans`")
    try:
        return list(_spans(request))
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise TraceError(f"a span does not follow OTLP ({type(error).__name__}: {error!s:.80})") from None


def _spans(request: dict[str, Any]) -> Iterator[Span]:
    for resource in request.get("resourceSpans", ()):
        for scope in resource["scopeSpans"] if resource.keys() - {"resource", "schemaUrl"} else ():
            for span in scope.get("spans", ()):
                attributes = _mapping(span.get("attributes", ()))
                yield Span(
                    trace_id=_hex(span["traceId"]),
                    id=_hex(span["spanId"]),
                    parent_id=_hex(span.get("parentSpanId") or ""),
                    name=str(span.get("name", "")),
                    scope=str((scope.get("scope") or {}).get("name", "")),
                    start=int(span.get("startTimeUnixNano", 0)),
                    end=int(span.get("endTimeUnixNano", 0)),
                    attributes=attributes,
                    failure=_failure(span, attributes),
                    has_lost_attributes=bool(span.get("droppedAttributesCount")),
                )


def _hex(identifier: str) -> str:
    """OTLP writes ids in hex. Protobuf's own JSON has base64."""
    is_hex = len(identifier) in (16, 32)
    return (bytes.fromhex(identifier) if is_hex else base64.b64decode(identifier, validate=True)).hex()


def _failure(span: dict[str, Any], attributes: dict[str, Any]) -> str | None:
    status = span.get("status") or {}
    if status.get("code") not in (2, "STATUS_CODE_ERROR") and "error.type" not in attributes:
        return None
    for event in span.get("events", ()):
        message = _mapping(event.get("attributes", ())).get("exception.message")
        if message:
            return str(message)
    return str(status.get("message") or "")


def _mapping(pairs: Any) -> dict[str, Any]:
    return {str(pair["key"]): _value(pair.get("value") or {}) for pair in pairs}


def _value(wrapped: dict[str, Any]) -> Any:
    for kind, value in wrapped.items():
        if kind == "arrayValue":
            return [_value(each) for each in value.get("values", ())]
        if kind == "kvlistValue":
            return _mapping(value.get("values", ()))
        return int(value) if kind == "intValue" else value
    return None
