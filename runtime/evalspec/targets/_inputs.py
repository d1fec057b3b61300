"""What a target is sent for a row."""

from collections.abc import Callable, Collection
from typing import Any

from evalspec.errors import RowError
from evalspec.kinds import Context, Options, Scope
from evalspec.language.templates import as_text
from evalspec.providers.media import file_name, with_media
from evalspec.transcripts.messages import read_messages
from evalspec.transcripts.parts import chat_part
from evalspec.transcripts.reading import Message

_PART_TYPES = ("text", "image_url", "file")


def input_messages(options: Options, context: Context) -> Callable[[Scope], Any]:
    """In the chat shape: the conversation so far, else the `input` option, else the row's `messages`."""
    render = options.template("input") if "input" in options else None

    def messages(scope: Scope) -> Any:
        if "turn" in scope:
            given = scope["turn"]["messages"]
        else:
            given = render(scope) if render else options.stand_in("input", scope["row"])
            given = _as_messages(given, is_option=render is not None)
        return [
            each | {"content": with_media(each.get("content"), context.folder)}
            if each["role"] == "user"
            else each
            for each in given
        ]

    return messages


def _as_messages(given: Any, *, is_option: bool) -> list[Message]:
    if isinstance(given, list) and given and all(type(each) is dict for each in given):
        if any(map(_is_part, given)):
            return [{"role": "user", "content": given}]
        return read_messages(given).messages
    if not is_option:
        raise RowError(
            'the row has no list of `messages`. Give the target an `input`, such as "{{ row.question }}".'
        )
    if given is None or isinstance(given, list):
        raise RowError("the target's `input` must be text, or a list of messages that each have a `role`.")
    return [{"role": "user", "content": given if file_name(given) else as_text(given)}]


def _is_part(value: dict[str, Any]) -> bool:
    return "role" not in value and ("file" in value or chat_part(value).get("type") in _PART_TYPES)


def whole_row(withheld: Collection[str]) -> Callable[[Scope], Any]:
    """What code is given by default: the row, whose `messages` in a conversation are those so far."""

    def given(scope: Scope) -> Any:
        row = scope["row"]
        if withheld:
            row = {column: value for column, value in row.items() if column not in withheld}
        return row | {"messages": scope["turn"]["messages"]} if "turn" in scope else row

    return given
