"""Hands each message to the reader of its shape. One list may mix shapes, as frameworks' lists do."""

from evalspec.transcripts import chat
from evalspec.transcripts.reading import Message, Reading, unreadable

_FRAMEWORK_ROLES = (None, "human", "ai")


def read_messages(messages: list[Message], *, allows_new_items: bool = False) -> Reading:
    reading = Reading(allows_new_items=allows_new_items)
    add_messages(messages, reading)
    return reading


def add_messages(messages: list[Message], reading: Reading) -> None:
    try:
        if any("type" in each or each.get("role") in _FRAMEWORK_ROLES for each in messages):
            _add_mixed(messages, reading)
        else:
            for message in messages:
                chat.add_message(message, reading)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # A field is missing, or has another type than its shape gives it.
        raise unreadable(f"transcript ({error})", messages) from None


def _add_mixed(messages: list[Message], reading: Reading) -> None:
    from evalspec.transcripts import langchain, pydantic_ai, responses

    items: list[Message] = []
    for message in messages:
        fields = langchain.unwrapped(message)
        if fields is None and responses.is_item(message):
            items.append(message)
            continue
        responses.add_items(items, reading)
        items = []
        if fields is not None:
            langchain.add_message(fields, reading)
        elif pydantic_ai.is_message(message):
            pydantic_ai.add_message(message, reading)
        elif "role" in message:
            chat.add_message(message, reading)
        else:
            raise unreadable("message", message)
    responses.add_items(items, reading)
