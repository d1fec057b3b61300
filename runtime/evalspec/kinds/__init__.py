"""What a kind of target or scorer is given, and what it gives back.

A kind is a schema and a module of the same name with a function `build(options, context)`. A target's
`build` returns a `Target`, or a `Replay` if it never waits. A scorer's returns a `Judge` or a `Check`.
"""

from evalspec.kinds.call import Call
from evalspec.kinds.context import Context
from evalspec.kinds.options import Options
from evalspec.kinds.protocols import (
    Case,
    Check,
    Finding,
    Judge,
    PartialOutputError,
    Replay,
    Scope,
    Target,
    TextSearch,
    Unpinned,
)
from evalspec.services.embedded_json import parse_embedded_json
from evalspec.transcripts.outputs import build_output

__all__ = [
    "Call",
    "Case",
    "Check",
    "Context",
    "Finding",
    "Judge",
    "Options",
    "PartialOutputError",
    "Replay",
    "Scope",
    "Target",
    "TextSearch",
    "Unpinned",
    "build_output",
    "parse_embedded_json",
]
