"""Users' text stays text, wherever it is shown."""

import re

# Control characters, and the marks that break a line or turn its direction.
_INVISIBLE = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# A CI runner obeys `##[command]` anywhere in a line of its log.
_UNSAFE_IN_TERMINAL = f"[{_INVISIBLE}]|(?<=##)\\["
_MARKUP = r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]"
_LIST_NUMBER = r"^(\d+)([.)])(?= |$)"
# GitHub finds mentions, references, emoji and links after it has removed backslashes.
_LINK_JOINTS = r"(?i)(?<=@)(?=\S)|(?<=#)(?=\d)|(?<=gh-)(?=\d)|(?<=:)(?=[/\w+-])|(?<=www)(?=\.)"
MEDIA_LEFT_OUT = "[media left out]"
_MEDIA = r"data:[\w/+.;=-]{1,100}?;base64,[\w\r\n+/=%-]*"
_UNSAFE_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"


def terminal_text(text: str) -> str:
    """One line, with every control character (line breaks too) spelt out."""
    if text.isprintable() and "##[" not in text:
        return text
    return re.sub(_UNSAFE_IN_TERMINAL, _spell, text)


def markdown_text(text: str) -> str:
    """One line that is safe in a sentence or a table cell: no markup, HTML, link or mention."""
    text = re.sub(_MARKUP, r"\\\g<0>", terminal_text(" ".join(text.split())))
    text = re.sub(_LIST_NUMBER, r"\1\\\2", text)
    return _entities(re.sub(_LINK_JOINTS, "\u200b", text))


def xml_text(text: str) -> str:
    """Safe in an element or a double-quoted attribute, of XML or of HTML."""
    return _entities(re.sub(_UNSAFE_IN_XML, _spell, text)).replace('"', "&quot;")


def masked(text: str) -> str:
    """Without PII, or media that may show it. Mask before clipping: half an address is no longer found."""
    text = re.sub(_MEDIA, MEDIA_LEFT_OUT, text)
    if not re.search(r"[@\d]", text):
        return text
    from evalspec.scorers.pii import mask_pii

    # In JSON, the letter of `\n` would join the next word and hide it.
    return "".join(map(mask_pii, re.split(r"(\\[nrt])", text)))


def masked_value(name: str, text: str) -> str:
    """A column's or a key's value. A name such as `phone` is what tells a bare number to be one."""
    return masked(f"{name}: {text}").removeprefix(f"{masked(name)}: ")


def _spell(match: re.Match[str]) -> str:
    return "\\[" if match[0] == "[" else match[0].encode("unicode_escape").decode()


def _entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
