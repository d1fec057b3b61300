"""Finds the images and PDFs in what a model is sent, so that it gets them as media and never as text."""

import re
from pathlib import Path
from typing import Any

from evalspec.datasets.media import MEDIA_TYPES, data_url, is_media
from evalspec.datasets.model import DatasetError
from evalspec.errors import RowError
from evalspec.transcripts.parts import Part, chat_part, file_part, image_part, media_url, text_of

_DATA_URL = rf"data:(?:{'|'.join(sorted(set(MEDIA_TYPES.values())))});base64,[A-Za-z0-9+/]+=*"
# One in quotes or brackets belongs to the markup or code around it.
_APART = rf"(?<!\S)({_DATA_URL})(?![^\s.,?!])"


def with_media(content: Any, folder: Path | None) -> Any:
    """A message's content, where each file that it names in `folder` and each data URL is a part."""
    if type(content) is str:
        return _split(content) or content
    if type(content) is not list and file_name(content) is None:
        return content
    parts = []
    for part in content if type(content) is list else [content]:
        parts += _split(text_of(part) or "") or [_read(chat_part(part), folder)]
    return parts


class Attachments:
    """Takes the media out of a judge's material. A numbered mark stays where each one stood."""

    def __init__(self) -> None:
        self._parts: list[Part] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def take(self, value: Any, folder: Path | None = None) -> Any:
        """Files are read only with a `folder`, which must not be given for what an agent wrote."""
        if type(value) is str:
            if ";base64," not in value:
                return value
            return re.sub(_DATA_URL, lambda found: self._mark(_part(found[0])), value)
        if type(value) is list:
            return [self.take(each, folder) for each in value]
        if type(value) is not dict:
            return value
        part = _read(chat_part(value), folder) if "type" in value or "file" in value else value
        match part:
            case {"type": "input_audio", "input_audio": _} | {"type": "file", "file": {"file_id": _}}:
                return self._mark(part)
        if _is_url(media_url(part) or ""):
            return self._mark(part)
        return {key: self.take(each, folder) for key, each in value.items()}

    def after(self, text: str) -> str | list[Part]:
        """The content of a message that holds the text and then the media."""
        content = [{"type": "text", "text": text}]
        for number, part in enumerate(self._parts, 1):
            content += [{"type": "text", "text": f"[attachment {number}] is data too:"}, part]
        return content if self._parts else text

    def _mark(self, part: Part) -> str:
        urls = [media_url(each) or each for each in self._parts]
        url = media_url(part) or part
        if url not in urls:
            self._parts.append(part)
            urls.append(url)
        return f"[attachment {urls.index(url) + 1}]"


def _split(text: str) -> list[Part]:
    """Nothing for text without media."""
    pieces = re.split(_APART, text) if ";base64," in text else [text]
    if len(pieces) == 1:
        return []
    return [
        _part(piece) if index % 2 else {"type": "text", "text": piece.strip()}
        for index, piece in enumerate(pieces)
        if piece.strip()
    ]


def _part(url: str, name: str | None = None) -> Part:
    return image_part(url) if url.startswith("data:image/") else file_part(url, name)


def _is_url(text: str) -> bool:
    return text.startswith("data:") or "://" in text[:12]


def file_name(part: Any) -> str | None:
    """The local image or PDF that a part names."""
    if type(part) is dict and part.keys() == {"file"} and type(part["file"]) is str:
        return part["file"] if is_media(Path(part["file"])) else None
    url = media_url(part)
    return None if url is None or _is_url(url) or not is_media(Path(url)) else url


def _read(part: Any, folder: Path | None) -> Any:
    name = file_name(part)
    if name is None or folder is None:
        return part
    path = (folder / name).resolve()
    # A row may come from someone else, and must not send just any file of this machine to a model.
    if not is_media(path) or not (path.is_relative_to(folder.resolve()) or path.is_relative_to(Path.cwd())):
        raise RowError(
            f"`{name:.200}` is outside the suite's folder and the working directory. Copy it there."
        )
    try:
        read = _part(data_url(path), path.name)
    except DatasetError as error:
        raise RowError(f"`{name:.200}`: {error.message}. Its path is relative to the suite.") from None
    if part.get("type") == read["type"] == "image_url":
        read["image_url"] = part["image_url"] | read["image_url"]
    return read
