"""A page holds each image once, however many columns, turns and runs show it."""

import re

_IMAGE = re.compile(r"data:image/[\w+.-]+;base64,")
_MOST_BYTES = 100_000_000


class Images:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._room = _MOST_BYTES

    def number_or_text(self, text: str) -> int | str:
        """An image's number. Other text stays as it is, as does an image for which there is no room."""
        if not _IMAGE.match(text):
            return text
        if text not in self.numbers and len(text) <= self._room:
            self.numbers[text] = len(self.numbers)
            self._room -= len(text)
        return self.numbers.get(text, text)
