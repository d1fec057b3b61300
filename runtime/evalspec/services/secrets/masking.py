"""Keeps secrets out of everything that a run writes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from operator import eq
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from evalspec.errors import EvalspecError

# Masking a value such as `1` or `prod` would garble reports and protect nothing.
_SHORTEST_SECRET = 8
_SHORTEST_CREDENTIAL = 4
_PIECE = 8
# Other values, such as URLs and model names, share short stretches with innocent text.
_LONG_PIECE = 16
URL_PASSWORD = re.compile(r"""(://[^\s/:@"'<>]*:)([^\s/?#"'<>]+)(?=@)""")
_MAY_HOLD_URL_PASSWORD = re.compile(rb"""://[^\s/:@"]*:[^\s/"]+@""").search
_UNFINISHED_URL = re.compile(r""":(/(/[^\s/"']{0,300})?)?\Z""")
_AT = ord("@")


class Secrets:
    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._pieces: dict[str, tuple[str, int, str]] = {}
        self._telltales: set[bytes] = set()
        self._credentials: list[bytes] = []

    def protect(self, value: str, name: str, *, credential: bool) -> None:
        """Masks `value` as `[name]`. Shorter values, and shorter parts, are masked of a `credential`."""
        value = value.strip()
        if len(value) < (_SHORTEST_CREDENTIAL if credential else _SHORTEST_SECRET):
            return
        if value in self._masks and not credential:
            return
        # New tables, since another thread may be masking what a worker prints.
        masks, pieces = self._masks.copy(), self._pieces.copy()
        escaped = _in_json(value)
        in_json = (escaped, _in_json(escaped), escaped.replace("/", "\\/"))
        # Reasons quote `lower(output.answer)`, which leaves little of a key to guess.
        cases = (value, value.lower()) if len(value) >= _LONG_PIECE else (value,)
        for spelling in (value, *in_json, quote(value, safe=""), quote_plus(value)):
            masks.setdefault(spelling, f"[{name}]")
        size = _PIECE if credential else _LONG_PIECE
        for secret in cases if len(value) >= size else ():
            for start in (*range(0, len(secret) - size, size), len(secret) - size):
                pieces.setdefault(secret[start : start + size], (secret, start, masks[value]))
        self._masks = dict(sorted(masks.items(), key=lambda mask: -len(mask[0])))
        self._pieces = pieces
        # A spelling that holds one of the pieces is found by that piece.
        own = [piece for piece, (_, _, mask) in pieces.items() if mask == masks[value]]
        whole = [
            text for text in masks if masks[text] == masks[value] and not any(map(text.__contains__, own))
        ]
        self._telltales = self._telltales | {_in_json(text).encode() for text in (*own, *whole)}

    def disregard(self, credential: str) -> None:
        """From here on, changing this value does not count as changing a request."""
        encoded = _in_json(credential.strip()).encode()
        if len(encoded) >= _SHORTEST_CREDENTIAL and encoded not in self._credentials:
            self._credentials.append(encoded)

    def may_leak(self, encoded: bytes) -> bool:
        """A quick test of a JSON text, to spare most rows the walk that `redact` takes."""
        for telltale in self._telltales:
            if telltale in encoded:
                return True
        return _AT in encoded and _MAY_HOLD_URL_PASSWORD(encoded) is not None

    def redact(self, value: Any) -> Any:
        """A copy of a JSON value with every secret masked."""
        if isinstance(value, str):
            for secret, mask in self._masks.items():
                value = value.replace(secret, mask)
            return URL_PASSWORD.sub(_masked_password, value) if "://" in value else value
        if isinstance(value, dict):
            return {self.redact(key): self.redact(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.redact(each) for each in value]
        if type(value) is int:
            return self._masks.get(str(value), value)
        return value

    def redact_message(self, message: str) -> str:
        """Messages quote values in clipped form, so here a part of a secret is masked too."""
        message = str(self.redact(message))
        for piece, (secret, start, mask) in self._pieces.items():
            found = message.find(piece)
            while found >= 0:
                first = found - _shared_start(secret[:start][::-1], message[:found][::-1])
                last = found + _shared_start(secret[start:], message[found:])
                message = message[:first] + mask + message[last:]
                found = message.find(piece, first + len(mask))
        return message

    def unfinished_from(self, text: str) -> int:
        """Where an end of `text` starts that more text could make into a secret; else its length."""
        url = _UNFINISHED_URL.search(text)
        first = url.start() if url else len(text)
        for secret in self._masks:
            start = text.find(secret[0], max(0, len(text) - len(secret)), first)
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[0], start + 1, first)
            first = first if start < 0 else start
        return first

    @contextmanager
    def redacting(self) -> Iterator[None]:
        """Masks the message of an error on its way out."""
        try:
            yield
        except EvalspecError as error:
            masked = self.redact_message(str(error))
            if masked != str(error):
                raise EvalspecError(masked) from None
            raise

    def without_credentials(self, encoded: bytes) -> bytes:
        for credential in self._credentials:
            encoded = encoded.replace(credential, b"\0")
        return encoded


def _masked_password(match: re.Match[str]) -> str:
    return match[0] if re.fullmatch(r"\[.+\]", match[2]) else f"{match[1]}[password]"


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _in_json(text: str) -> str:
    return msgspec.json.encode(text)[1:-1].decode()
