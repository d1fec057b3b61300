"""Where an OpenAI-compatible API is, and which key it may be sent."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Context, Options
from evalspec.language.templates import as_text
from evalspec.services.timing import Timing

OPENAI = "https://api.openai.com/v1"

T = TypeVar("T")


class Connection:
    def __init__(self, options: Options, context: Context, parent: Options | None = None) -> None:
        """`parent` fills in what `options` leaves out, but sends no credential to another `base_url`."""
        environment = context.environment
        own_url = environment.setting("OPENAI_BASE_URL")
        shared_url = (parent.get("base_url", own_url or OPENAI) if parent else own_url) or OPENAI
        self.base_url = _checked(options.get("base_url", shared_url))
        parent = parent if self.base_url == _tidy(shared_url) else None
        if "api_key" in options:
            key = options["api_key"]
        elif parent and "api_key" in parent:
            key = parent["api_key"]
        elif self.base_url in (OPENAI, _tidy(own_url or OPENAI)):
            key = environment.secret("OPENAI_API_KEY") or ""
        else:
            key = ""
        key = as_text(key).strip()
        headers = {
            name.lower(): as_text(value)
            for block in filter(None, (parent, options))
            for name, value in block.get("headers", {}).items()
        }
        if not key and "authorization" not in headers and self.base_url == OPENAI:
            raise FatalError(
                f"there is no key for {OPENAI}. Set OPENAI_API_KEY in the environment or in a .env file, "
                "or give the `base_url` of another server."
            )
        environment.protect_named({"api_key": key} | headers)
        self._headers = ({"authorization": f"Bearer {key}"} if key else {}) | headers
        self.settings = {"base_url": self.base_url, "headers": headers}
        """What a reply depends on: a gateway may route by a header."""
        self._http = context.http

    async def post(self, path: str, body: dict[str, Any], shape: type[T], timing: Timing) -> T:
        from evalspec.services.http import HttpError

        root, mark, query = self.base_url.partition("?")
        try:
            reply = await self._http.request(
                "POST", f"{root}/{path}{mark}{query}", headers=self._headers, json=body, timing=timing
            )
        except HttpError as error:
            # Every row has the same address and model, and the other steps' calls would be paid in vain.
            if error.status == 404:
                raise FatalError(
                    f"{error}. Check the model name, {body['model']}, and that `base_url` is the API's root, "
                    "which often ends in /v1."
                ) from None
            raise
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise RowError(
                f"the reply to {path} is not in OpenAI's shape ({error}). Check `base_url` and `body`. "
                f"The server sent: {reply.excerpt}"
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
