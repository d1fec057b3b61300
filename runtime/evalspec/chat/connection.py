"""Where an OpenAI-compatible API is, and which key it may be sent."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Context, Options
from evalspec.services.excerpts import head
from evalspec.templates import as_text

OPENAI = "https://api.openai.com/v1"

# Local servers take any key, and masking one such as `none` or `ollama` would garble reports.
_SHORTEST_REAL_KEY = 8

T = TypeVar("T")


class Connection:
    def __init__(self, options: Options, context: Context, parent: Options | None = None) -> None:
        """`parent` fills in what `options` leaves out, but its key never goes to another `base_url`."""
        environment = context.environment
        own_url = environment.setting("OPENAI_BASE_URL")
        shared_url = (parent.get("base_url", own_url or OPENAI) if parent else own_url) or OPENAI
        self.base_url = _checked(options.get("base_url", shared_url))
        if "api_key" in options:
            key = options["api_key"]
        elif parent and "api_key" in parent and self.base_url == _tidy(shared_url):
            key = parent["api_key"]
        elif self.base_url in (OPENAI, _tidy(own_url or OPENAI)):
            key = environment.secret("OPENAI_API_KEY") or ""
        else:
            key = ""
        key = as_text(key).strip()
        if not key and self.base_url == OPENAI:
            raise FatalError(
                f"there is no key for {OPENAI}. Set OPENAI_API_KEY in the environment or in a .env file, "
                "or give the `base_url` of another server."
            )
        if len(key) >= _SHORTEST_REAL_KEY:
            environment.protect(key, "api_key")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = context.http

    async def post(self, path: str, body: dict[str, Any], shape: type[T]) -> T:
        root, mark, query = self.base_url.partition("?")
        reply = await self._http.request(
            "POST", f"{root}/{path}{mark}{query}", headers=self._headers, json=body
        )
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise RowError(
                f"the reply to {path} is not in OpenAI's shape ({error}). Check `base_url` and `body`. "
                f"The server sent: {head(reply.text)}"
            ) from None


def _tidy(url: object) -> str:
    return as_text(url).strip().rstrip("/")


def _checked(url: object) -> str:
    text = _tidy(url)
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname:
            return text
    except ValueError:
        pass
    raise FatalError(
        f"the base URL {text!r} is no HTTP address. Write `base_url` or OPENAI_BASE_URL like {OPENAI}."
    )
