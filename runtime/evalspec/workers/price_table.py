"""Prices tokens by the table of genai-prices. As a script, it is the process of `price_worker.py`."""

import gc
import json
import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple


class Question(NamedTuple):
    models: Sequence[str]
    """One model's names. The last is the most exact."""
    base_url: str | None
    tokens: dict[str, int]


class Answer(NamedTuple):
    is_listed: bool
    cost: float | None


def look_up(question: Question) -> Answer:
    from genai_prices import Usage

    listings = (_listing(name, question.base_url) for name in reversed(question.models))
    listing = next(filter(None, listings), None)
    if listing is None:
        return Answer(False, None)
    provider, model = listing
    tokens: dict[str, Any] = question.tokens
    try:
        return Answer(True, float(model.calc_price(Usage(**tokens), provider).total_price))
    except ValueError:
        # The counts contradict each other.
        return Answer(True, None)


@cache
def _listing(name: str, base_url: str | None) -> Any:
    """By the host if the table knows it, else by the name, which may begin with its provider's."""
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = name.replace(":", "/", 1).partition("/")
    places = [
        (name, None, base_url),
        (name, None, None),
        (bare, prefix, None) if bare else (name, "openai", None),
    ]
    for model, provider_id, url in places:
        try:
            return get_snapshot().find_provider_model(model, None, provider_id, url)
        except LookupError:
            continue
    return None


def _serve(socket_number: int) -> None:
    """Speaks as `worker.py` describes, until the socket closes."""
    import socket

    # The table is many objects, and none of them is garbage.
    gc.disable()
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()
    gc.freeze()
    gc.enable()
    channel = socket.socket(fileno=socket_number)
    for call in map(json.loads, channel.makefile("rb")):
        reply = {"id": call["id"], "value": look_up(Question(*call["args"]))} if call else {"libraries": []}
        channel.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
    # The runtime waits for this exit.
    os._exit(0)
