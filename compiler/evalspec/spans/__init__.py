"""Reads what an agent did from its OpenTelemetry spans, for traced targets and for datasets of traces."""

from evalspec.spans.model import Span, TraceError
from evalspec.spans.otlp import read_spans
from evalspec.spans.trace import Trace, is_deed, shows_an_agent

__all__ = ["Span", "Trace", "TraceError", "is_deed", "read_spans", "shows_an_agent"]
