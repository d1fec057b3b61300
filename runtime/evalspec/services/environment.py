"""Environment variables, and keeping their values out of everything that a run writes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from evalspec.errors import EvalspecError

OWN_KEYS = ("OPENAI_API_KEY", "ORQ_API_KEY")

_CREDENTIAL_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|PWD|AUTH|CREDENTIAL|COOKIE|(\b|_)(PIN|PAT|JWT)(\b|_)", re.I
)
# Masking a value such as `1` or `prod` would garble reports and protect nothing.
_SHORTEST_SECRET = 8
_SHORTEST_CREDENTIAL = 4


class Environment:
    """The process's variables, then those of a `.env` file in `folder` or in the working directory."""

    def __init__(self, folder: Path) -> None:
        for file in (folder / ".env", Path(".env")):
            if file.is_file():
                from dotenv import load_dotenv

                load_dotenv(file, encoding="utf-8-sig")
        self._masks: dict[str, str] = {}
        self._encoded: list[bytes] = []
        self._credentials: list[bytes] = []
        for name in OWN_KEYS:
            self.secret(name)

    def setting(self, name: str) -> str | None:
        """A variable that is no secret, such as a base URL."""
        return os.environ.get(name) or None

    def secret(self, name: str) -> str | None:
        """A variable whose value is masked from here on. An empty one is unset: CI systems pass those."""
        value = self.setting(name)
        if value is not None:
            self.protect(value, f"env.{name}", credential=bool(_CREDENTIAL_NAME.search(name)))
        return value

    def protect(self, value: str, name: str, *, credential: bool = True) -> None:
        """Masks `value` as `[name]`. Changing a `credential` does not count as changing a request."""
        value = value.strip()
        if len(value) < (_SHORTEST_CREDENTIAL if credential else _SHORTEST_SECRET):
            return
        if credential and _in_json(value) not in self._credentials:
            self._credentials.append(_in_json(value))
        escaped = _in_json(value).decode()
        for spelling in (
            value,
            escaped,
            escaped.replace("/", "\\/"),
            quote(value, safe=""),
            quote_plus(value),
        ):
            self._masks.setdefault(spelling, f"[{name}]")
        self._masks = dict(sorted(self._masks.items(), key=lambda mask: -len(mask[0])))
        self._encoded = [_in_json(spelling) for spelling in self._masks]

    def may_leak(self, encoded: bytes) -> bool:
        """A quick test of a JSON text, to spare most rows the walk that `redact` takes."""
        return bool(self._encoded) and any(secret in encoded for secret in self._encoded)

    def redact(self, value: Any) -> Any:
        """A copy of a JSON value with every secret masked."""
        if isinstance(value, str):
            for secret, mask in self._masks.items():
                value = value.replace(secret, mask)
            return value
        if isinstance(value, dict):
            return {self.redact(key): self.redact(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.redact(each) for each in value]
        if type(value) is int:
            return self._masks.get(str(value), value)
        return value

    @contextmanager
    def redacting(self) -> Iterator[None]:
        """Masks the message of an error on its way out."""
        try:
            yield
        except EvalspecError as error:
            if (masked := self.redact(str(error))) != str(error):
                raise EvalspecError(masked) from None
            raise

    def without_credentials(self, encoded: bytes) -> bytes:
        for credential in self._credentials:
            encoded = encoded.replace(credential, b"")
        return encoded


def _in_json(text: str) -> bytes:
    return msgspec.json.encode(text)[1:-1]
