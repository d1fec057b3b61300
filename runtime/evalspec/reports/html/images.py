"""A page holds each image once, however many columns, turns and runs show it."""

import re
from zlib import crc32

_IMAGE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=%\r\n-]+")
_MOST_BYTES = 100_000_000


class Images:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._room = _MOST_BYTES

    def number_or_text(self, text: str) -> int | str:
        """An image's number, or the image if there is no room for it. One within a text cannot be drawn."""
        if not _IMAGE.fullmatch(text):
            return _IMAGE.sub(lambda found: f"[image {crc32(found[0].encode()):08x}]", text)
        if text not in self.numbers and len(text) <= self._room:
            self.numbers[text] = len(self.numbers)
            self._room -= len(text)
        return self.numbers.get(text, text)
