"""Collects the body of a reply as it arrives: decompressed, and within a limit."""

import zlib

from evalspec.errors import RowError
from evalspec.services.http.failures import BrokenReplyError

MAX_REPLY_BYTES = 32 * 2**20
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Body:
    """aiohttp can decompress too, but takes a gzip stream that was cut for a whole one."""

    def __init__(self, encoding: str, host: str) -> None:
        encoding = encoding.strip().lower()
        if encoding in ("br", "zstd"):
            raise RowError(f"{host} compressed its reply with {encoding}, unasked. Have it use gzip.")
        self.content = bytearray()
        self._host = host
        self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if encoding in ("gzip", "deflate") else None

    def add(self, chunk: bytes) -> None:
        if self._inflater is None:
            self.content += chunk
        while self._inflater and chunk and len(self.content) <= MAX_REPLY_BYTES:
            # Some servers compress each event of a stream by itself.
            if self._inflater.eof:
                self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                self.content += self._inflater.decompress(chunk, MAX_REPLY_BYTES + 1 - len(self.content))
            except zlib.error:
                raise BrokenReplyError("sent a reply that cannot be decompressed") from None
            chunk = self._inflater.unused_data
        if len(self.content) > MAX_REPLY_BYTES:
            raise RowError(
                f"{self._host} sent more than {MAX_REPLY_BYTES >> 20} MB, the limit for one reply. "
                "Have it return less."
            )

    def check_whole(self) -> None:
        if self._inflater and self.content and not self._inflater.eof:
            raise BrokenReplyError("broke off its reply in the middle of the compressed data")
