"""Where a model API is, and which key it may be sent."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Context, Options, parse_embedded_json
from evalspec.language.templates import as_text
from evalspec.providers.api import OPENAI, Vendor
from evalspec.services.excerpts import head
from evalspec.services.timing import Timing

T = TypeVar("T")


class Connection:
    def __init__(
        self,
        options: Options,
        context: Context,
        parent: Options | None = None,
        vendor: Vendor = OPENAI,
        parents_vendor: Vendor = OPENAI,
    ) -> None:
        """`parent` fills in what `options` leaves out, but sends no credential to another `base_url`."""
        environment = context.environment
        own_url = _tidy(environment.setting(vendor.url_variable) or vendor.url)
        parents_default = environment.setting(parents_vendor.url_variable) or parents_vendor.url
        parents_url = _tidy(parent.get("base_url", parents_default)) if parent else None
        default_url = parents_url if parent and parents_vendor is vendor else own_url
        self.base_url = _checked(options.get("base_url", default_url), vendor)
        blocks = [parent, options] if parent and self.base_url == parents_url else [options]
        keys = [block["api_key"] for block in blocks if "api_key" in block]
        key, key_header = keys[-1] if keys else None, vendor.key_header
        if not keys and _root(self.base_url) in (_root(vendor.url), _root(own_url)):
            key = environment.secret(vendor.key_variable)
            if key is None and vendor.token_variable:
                key, key_header = environment.secret(vendor.token_variable), None
        key = "" if key is None else as_text(key).strip()
        headers = {
            name.lower(): as_text(value)
            for block in blocks
            for name, value in block.get("headers", {}).items()
        }
        has_credential = key or headers.keys() & {"authorization", vendor.key_header}
        if not has_credential and _root(self.base_url) == _root(vendor.url):
            raise FatalError(
                f"there is no key for {vendor.url}. Set {vendor.key_variable} in the environment or in a "
                ".env file, or give the `base_url` of another server."
            )
        environment.protect_named({"api_key": key} | headers)
        self._headers = dict(vendor.headers) | headers
        if key and "authorization" not in headers:
            self._headers.setdefault(key_header or "authorization", key if key_header else f"Bearer {key}")
        self.settings = {"base_url": self.base_url, "headers": headers}
        """What a reply depends on: a gateway may route by a header."""
        self._vendor = vendor
        self._http = context.http

    async def post(self, path: str, body: dict[str, Any], shape: type[T], timing: Timing, title: str) -> T:
        """`title` says whose shape the reply should have."""
        from evalspec.services.http import HttpError

        root, mark, query = self.base_url.partition("?")
        root = _root(root) if path.startswith("v1/") else root
        try:
            reply = await self._http.request(
                "POST", f"{root}/{path}{mark}{query}", headers=self._headers, json=body, timing=timing
            )
        except HttpError as error:
            # Every row has the same address and model, and the other steps' calls would be paid in vain.
            if error.status == 404 or b'"model_not_found"' in error.body:
                raise FatalError(
                    f"{error}. Check the model name, {body['model']}, and that `base_url` is the API's root, "
                    f"like {self._vendor.url}."
                ) from None
            match _decoded(error.body):
                case {"error": {"code": "tool_use_failed", "message": message, "failed_generation": written}}:
                    raise RowError(
                        f"{body['model']} made a bad tool call: {head(as_text(message))}. "
                        f"It wrote: {head(as_text(written))}"
                    ) from None
                case {"error": {"code": "content_filter"}}:
                    raise RowError(f"the provider's content filter refused this row: {error}") from None
            raise
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise wrong_shape(path, title, error, reply.excerpt) from None


def wrong_shape(path: str, title: str, cause: Exception, excerpt: str) -> RowError:
    return RowError(
        f"the reply to {path} is not in {title} shape ({cause}). Check `base_url` and `body`. "
        f"The server sent: {excerpt}"
    )


def _decoded(body: bytes) -> Any:
    return parse_embedded_json(body.decode(errors="replace"))


def _root(url: str) -> str:
    """OpenAI's base URL ends in /v1 and Anthropic's does not, and people write either in both ways."""
    return url.removesuffix("/v1")


def _tidy(url: object) -> str:
    return as_text(url).strip().rstrip("/")


def _checked(url: object, vendor: Vendor) -> str:
    text = _tidy(url)
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname:
            return text
    except ValueError:
        pass
    raise FatalError(
        f"the base URL {text!r} is no HTTP address. "
        f"Write `base_url` or {vendor.url_variable} like {vendor.url}."
    )
