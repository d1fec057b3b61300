"""What a target is sent for a row."""

from collections.abc import Callable
from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Options, Scope
from evalspec.language.templates import as_text
from evalspec.transcripts.history import is_chat


def input_messages(options: Options) -> Callable[[Scope], Any]:
    """The conversation so far, or else the `input` option, or else the row's `messages`."""
    render = options.template("input") if "input" in options else None

    def messages(scope: Scope) -> Any:
        if "turn" in scope:
            return scope["turn"]["messages"]
        given = render(scope) if render else options.stand_in("input", scope["row"])
        if is_chat(given):
            return given
        if render is None:
            raise RowError(
                'the row has no list of `messages`. Give the target an `input`, such as "{{ row.question }}".'
            )
        if given is None or isinstance(given, list):
            raise RowError(
                "the target's `input` must be text, or a list of messages that each have a `role`."
            )
        return [{"role": "user", "content": as_text(given)}]

    return messages


def whole_row(scope: Scope) -> Any:
    """What code is given by default: the row, whose `messages` in a conversation are those so far."""
    return scope["row"] | {"messages": scope["turn"]["messages"]} if "turn" in scope else scope["row"]
