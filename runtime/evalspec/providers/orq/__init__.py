"""The API of orq.ai, as targets, scorers and `evalspec sync` all use it."""

from evalspec.providers.orq.connection import (
    Account,
    Connection,
    Lister,
    Resource,
    is_pinned,
    read_object,
    segment,
)
from evalspec.providers.orq.lists import find, list_all

__all__ = [
    "Account",
    "Connection",
    "Lister",
    "Resource",
    "find",
    "is_pinned",
    "list_all",
    "read_object",
    "segment",
]
