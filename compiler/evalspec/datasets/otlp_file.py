"""Exported OpenTelemetry traces, each of which becomes a row."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TextIO

import msgspec

from evalspec.datasets.model import DatasetError, Records
from evalspec.spans import Span, Trace, TraceError, read_spans, shows_an_agent


def otlp_records(stream: TextIO) -> Records:
    """A trace may be spread over many exports. One with neither a model nor a tool is no agent's."""
    traces: defaultdict[str, list[Span]] = defaultdict(list)
    lines: dict[str, int] = {}
    for line, export in _exports(stream):
        try:
            spans = read_spans(msgspec.json.decode(export.encode(errors="replace")))
        except (TraceError, msgspec.DecodeError, RecursionError) as error:
            fix = "export the traces as OTLP JSON, as the Collector's `file` exporter does"
            raise DatasetError(str(error), fix, line=line) from None
        for span in spans:
            traces[span.trace_id].append(span)
            lines.setdefault(span.trace_id, line)
    for trace_id, spans in traces.items():
        if shows_an_agent(spans):
            try:
                yield lines[trace_id], Trace(spans).as_row()
            except TraceError as error:
                raise DatasetError(f"trace {trace_id}: {error}".rstrip("."), line=lines[trace_id]) from None


def _exports(stream: TextIO) -> Iterator[tuple[int, str]]:
    """One on each line, or a single one that is indented."""
    for line, text in enumerate(stream, 1):
        if text.rstrip().endswith(("{", "[")):
            yield line, text + stream.read()
        elif text.strip():
            yield line, text.lstrip("\ufeff")
