"""One request to a model, through any of the APIs, and what its reply means."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalspec.errors import FatalError
from evalspec.kinds import Call, Context, Options
from evalspec.providers.api import Api, Body, Item, ShapeError
from evalspec.providers.connection import Connection, wrong_shape
from evalspec.providers.prices import Prices, expect_replies
from evalspec.results import Metered, Usage
from evalspec.services.excerpts import head
from evalspec.transcripts.messages import read_messages
from evalspec.transcripts.reading import to_text
from evalspec.transcripts.usage import reply_usage

# The suite's `body` adds to these fields of ours, and replaces any other.
_SHARED_FIELDS = ("tools", "include", "text", "output_config")


class Completion(Struct):
    message: Item
    """What the model said, in its API's shape."""
    unfinished: str | None
    """Why the reply is not whole, worded to follow "the reply"."""
    usage: Usage | None
    metered: list[Metered] = []
    is_paused: bool = False


class Model:
    def __init__(
        self,
        options: Options,
        context: Context,
        parent: Options | None = None,
        name: str | None = None,
        api: str = "chat",
    ) -> None:
        """`parent` is a juror's judge. `api` holds unless the options name one."""
        self.name = str(options["model"] if name is None else name)
        expect_replies(self.name, context)
        parents_api = parent.get("api", api) if parent else api
        api = options.get("api", parents_api)
        self.api = _api(api)
        self._connection = Connection(options, context, parent, self.api.vendor, _api(parents_api).vendor)
        # Each API has its own names for the fields of a request.
        inherited = parent.get("body", {}) if parent and api == parents_api else {}
        self._body = inherited | options.get("body", {})
        taken = [field for field in self.api.own_fields if field in self._body]
        if taken:
            raise FatalError(
                f"`body` sets `{taken[0]}`, which evalspec decides itself. Remove it from `body`."
            )
        self.settings = self._connection.settings | {"model": self.name, "body": self._body}
        """What a reply depends on beside the messages. It belongs in every `request`."""
        self.prices = Prices(context, self._connection.base_url)
        self._fallbacks: Body = {}

    async def complete(
        self,
        items: list[Item],
        call: Call,
        tools: Sequence[dict[str, Any]] = (),
        schema: dict[str, Any] | None = None,
    ) -> Completion:
        """`items` come from the `api`. With a `schema`, the model is asked for JSON that fits it."""
        reply = await self._post(self.api.body(items, list(tools), schema), call)
        metered = reply_usage(reply.get("usage"), self.name, reply.get("model"))
        await self.prices.load(metered, call)
        usage = self.prices.usage(metered)
        try:
            said, unfinished = self.api.read(reply)
        except ShapeError as error:
            call.spend(usage)
            raise wrong_shape(self.api.path, self.api.title, error, head(to_text(reply))) from None
        if usage or not unfinished:
            call.spend(usage, self.name)
        # A reply that cannot be read must not be journalled as a step.
        read_messages(self.api.items(said), allows_new_items=self.api.adds_items)
        return Completion(said, unfinished, usage, metered, self.api.is_paused(reply))

    def text(self, completion: Completion) -> str:
        return (
            read_messages(self.api.items(completion.message), allows_new_items=self.api.adds_items).answer
            or ""
        )

    async def _post(self, fields: Body, call: Call) -> Body:
        from evalspec.services.http import HttpError

        body = self._request(fields)
        try:
            return await self._connection.post(self.api.path, body, dict, call, self.api.title)
        except HttpError as error:
            if error.status in (400, 422):
                self._fallbacks |= self.api.fallback(error.body.decode(errors="replace"))
            if self._request(fields) == body:
                raise
        return await self._connection.post(self.api.path, self._request(fields), dict, call, self.api.title)

    def _request(self, fields: Body) -> Body:
        ours = {name: self._fallbacks.get(name, value) for name, value in fields.items()}
        body: Body = {"model": self.name}
        body |= {name: value for name, value in ours.items() if value is not None}
        for name, value in self._body.items():
            if name in _SHARED_FIELDS and type(body.get(name)) is type(value) and value:
                value = body[name] | value if type(value) is dict else body[name] + value
            body[name] = value
        return body


def _api(name: str) -> Api:
    if name == "anthropic":
        from evalspec.providers.anthropic import Anthropic

        return Anthropic()
    if name == "responses":
        from evalspec.providers.responses import Responses

        return Responses()
    from evalspec.providers.chat import Chat

    return Chat()
