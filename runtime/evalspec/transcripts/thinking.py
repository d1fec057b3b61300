"""Parts the `<think>` block that some models write from the answer that follows it."""

_OPEN, _CLOSE = "<think>", "</think>"
_BEFORE_A_MENTION = (" ", "`", '"', "'")
_CODE = ("{", "[", "```")


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning and the answer. A block that never closes leaves no answer."""
    if "think>" not in text:
        return "", text
    thoughts = []
    before, closed, after = text.partition(_CLOSE)
    # Some chat templates write the opening tag themselves.
    is_mention = before.endswith(_BEFORE_A_MENTION) or before.lstrip().startswith(_CODE)
    if closed and _OPEN not in before and not is_mention:
        thoughts.append(before.strip())
        text = after.strip()
    while text.lstrip().startswith(_OPEN):
        thought, _, text = text.lstrip().removeprefix(_OPEN).partition(_CLOSE)
        thoughts.append(thought.strip())
        text = text.strip()
    return "\n\n".join(filter(None, thoughts)), text
