"""The parts of a message's content that all shapes have in some spelling: text, reasoning and media."""

from typing import Any

from evalspec.transcripts.reading import Reply

Part = dict[str, Any]

_TEXT_KINDS = (None, "text", "output_text", "input_text")
_REASONING_KINDS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
_REASONING_KEYS = ("thinking", "reasoning", "reasoning_content", "summary", "content", "text")
_MEDIA_KINDS = ("image_url", "input_image", "image", "file", "input_file", "document", "input_audio", "audio")


def text_of(part: Any) -> str | None:
    """None for a part that is no text."""
    if type(part) is not dict:
        return part if type(part) is str else None
    kind = part.get("type")
    if kind == "refusal":
        text = part.get("refusal")
    elif kind in _TEXT_KINDS and (kind or part.keys() <= {"text", "annotations", "index"}):
        text = part.get("text")
    else:
        return None
    # The Assistants API wraps it once more.
    text = text.get("value") if type(text) is dict else text
    return text if type(text) is str else None


def add_common_part(part: Any, reply: Reply) -> bool:
    """False for a part that is neither text, reasoning nor media."""
    text = text_of(part)
    kind = part.get("type") if type(part) is dict else None
    if text is not None:
        reply.text += text
    elif kind in _REASONING_KINDS:
        reply.thoughts.append(reasoning_of(part))
    elif kind in _MEDIA_KINDS:
        reply.media.append(chat_part(part))
    else:
        return False
    return True


def reasoning_of(value: Any) -> str:
    """Providers nest it in many ways. What is encrypted gives nothing."""
    if type(value) is dict:
        value = [value.get(key) for key in _REASONING_KEYS]
    if type(value) is list:
        return "\n\n".join(filter(None, map(reasoning_of, value)))
    return value if type(value) is str else ""


def result_of(content: Any) -> Any:
    """The text of a result that is a list of text parts; any other result as it is."""
    if type(content) is not list or not content:
        return content
    texts = [text_of(part) if type(part) is dict and "type" in part else None for part in content]
    return content if None in texts else "".join(filter(None, texts))


def chat_content(content: Any) -> Any:
    """A prompt's content in the chat shape. A part that is not known stays, since it hides no deed."""
    return [chat_part(part) for part in content] if type(content) is list else content


def chat_part(part: Any) -> Any:
    text = text_of(part)
    if text is not None:
        return part if type(part) is dict and part.get("type") == "text" else {"type": "text", "text": text}
    match part:
        case {"type": "image_url" | "input_image", "image_url": str(url)}:
            detail = {"detail": part["detail"]} if part.get("detail") else {}
            return {"type": "image_url", "image_url": {"url": url, **detail}}
        case {"type": "input_file", "file_data": str(url)} | {"type": "input_file", "file_url": str(url)}:
            return file_part(url, part.get("filename"))
        case {"type": "image" | "document", "source": dict(source)} if len(part) == 2:
            return _from_source(part, source)
        case {"type": "image" | "file"}:
            return _from_source(part, part)
    return part


def image_part(url: str) -> Part:
    return {"type": "image_url", "image_url": {"url": url}}


def file_part(url: str, name: str | None = None) -> Part:
    return {"type": "file", "file": {"filename": name or "document.pdf", "file_data": url}}


def media_url(part: Any) -> str | None:
    """The URL or data URL in an image or file part of the chat shape."""
    match part:
        case {"type": "image_url", "image_url": {"url": str(url)}}:
            return url
        case {"type": "file", "file": {"file_data": str(url)}}:
            return url
    return None


def _from_source(part: Part, source: Part) -> Part:
    media_type = source.get("media_type") or source.get("mime_type")
    data = source.get("base64") or source.get("data")
    if type(source.get("url")) is str:
        url = source["url"]
    elif data and media_type and "text" not in (source.get("type"), source.get("source_type")):
        url = f"data:{media_type};base64,{data}"
    else:
        return part
    return image_part(url) if part["type"] == "image" else file_part(url, part.get("filename"))
