"""Parts the `<think>` block that some models write from the answer that follows it."""

# Models' own tokens. A tag that a prompt asks for, such as `<thinking>`, is text that the user sees.
_MARKS = (
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
)
_BEFORE_A_MENTION = (" ", "`", '"', "'")
_CODE = ("{", "[", "```")


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning and the answer. A block that never closes leaves no answer."""
    # A single character is much quicker to look for.
    if "<" in text or "◁" in text or ("[" in text and "THINK]" in text):
        for opening, closing in _MARKS:
            if opening in text or closing in text:
                thought, answer = _split(text, opening, closing)
                if answer != text:
                    return thought, answer
    return "", text


def _split(text: str, opening: str, closing: str) -> tuple[str, str]:
    thoughts = []
    before, closed, after = text.partition(closing)
    # Some chat templates write the opening tag themselves.
    is_mention = before.endswith(_BEFORE_A_MENTION) or before.lstrip().startswith(_CODE)
    if closed and opening not in before and not is_mention:
        thoughts.append(before.strip())
        text = after.strip()
    while text.lstrip().startswith(opening):
        thought, _, text = text.lstrip().removeprefix(opening).partition(closing)
        thoughts.append(thought.strip())
        text = text.strip()
    return "\n\n".join(filter(None, thoughts)), text
