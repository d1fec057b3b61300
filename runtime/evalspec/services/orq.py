"""The connection to orq.ai. Replies are read as plain JSON, since the SDK's models reject some real ones."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from evalspec.errors import FatalError, RowError
from evalspec.services.environment import Environment
from evalspec.services.http import HttpClient, HttpError, Reply

DEFAULT_BASE_URL = "https://my.orq.ai"

_PAGE_SIZE = 200
_FIRST_CALLS = 10
_VERSION = re.compile(r"v?\d+\.\d+\.\d+")
_NO_SUCH_THING = re.compile(
    rb"\b(agent|deployment|evaluator|version|environment)\b[^,]{0,80}(not found|not exist)"
    rb"|(unknown|invalid|no such) (agent|deployment|evaluator|version|environment)"
    rb'|"param": ?"model"|model_not_found',
    re.IGNORECASE,
)

Resource = dict[str, Any]
Lister = Callable[..., Awaitable[Resource]]
"""Gives one page of a list. Its keywords are the query."""


class Account:
    """Only the environment names the host, so no suite can send the key elsewhere."""

    def __init__(self, environment: Environment) -> None:
        self.key = (environment.secret("ORQ_API_KEY") or "").strip()
        self.base_url = (environment.setting("ORQ_BASE_URL") or DEFAULT_BASE_URL).strip().rstrip("/")
        if not self.key:
            raise FatalError(
                "there is no key for orq.ai. Set ORQ_API_KEY in the environment or in a .env file."
            )
        if not re.fullmatch(r"[ -~]+", self.key):
            raise FatalError("ORQ_API_KEY holds a character that no key has. Copy it again.")
        if not re.fullmatch(r"https?://[^\s?#]+", self.base_url):
            raise FatalError(f"ORQ_BASE_URL is no HTTP address. Write it like {DEFAULT_BASE_URL}.")


class Connection:
    def __init__(self, environment: Environment, http: HttpClient) -> None:
        self.account = Account(environment)
        self._headers = {"Authorization": f"Bearer {self.account.key}"}
        self._http = http
        self._hopeless: str | None = None
        self._has_answered = False
        self._calls = self._first_calls_refused = 0

    async def send(self, method: str, url: str, **request: Any) -> Reply:
        """`url` may be a path. `request` holds the keywords of `HttpClient.request`."""
        url = self.account.base_url + url if url.startswith("/") else url
        headers = request.pop("headers", {}) | self._headers
        try:
            return await self._http.request(method, url, headers=headers, **request)
        except FatalError as error:
            raise FatalError(str(error).replace("Check the key.", "Check ORQ_API_KEY.")) from None

    async def get(self, path: str, **query: Any) -> Resource:
        return read_object(await self.send("GET", path, params=query))

    def lister(self, path: str) -> Lister:
        return partial(self.get, path)

    async def invoke(self, path: str, body: Any, *, what: str, remedy: str, repeatable: bool) -> Reply:
        """One row's call. Once it is plain that none can succeed, the rows that wait do not ask again."""
        if self._hopeless:
            raise FatalError(self._hopeless)
        self._calls += 1
        # Refusals come back sooner than answers, so calls count in the order in which they were sent.
        is_early = self._calls <= _FIRST_CALLS
        try:
            reply = await self.send("POST", path, json=body, repeatable=repeatable)
        except HttpError as error:
            if self._has_answered:
                raise
            self._first_calls_refused += is_early and error.status in (400, 422)
            if error.status == 404 or (error.status in (400, 422, 500) and _NO_SUCH_THING.search(error.body)):
                self._hopeless = f"orq has no {what} ({error}). {remedy}"
            elif self._first_calls_refused == _FIRST_CALLS:
                self._hopeless = f"orq refused the first {_FIRST_CALLS} calls to the {what} ({error})."
            else:
                raise
            raise FatalError(self._hopeless) from None
        self._has_answered = True
        return reply


def read_object(reply: Reply) -> Resource:
    value = reply.json()
    if type(value) is not dict:
        raise RowError(f"{reply.host} sent no JSON object: {reply.excerpt}. Check ORQ_BASE_URL.")
    return value


def segment(name: str) -> str:
    """A key or an id as one step of a path."""
    return quote(name, safe="@")


def is_pinned(version: str) -> bool:
    """Unlike `latest` or an environment, a numbered version never changes."""
    return bool(_VERSION.fullmatch(version))


async def list_all(lister: Lister, **query: Any) -> list[Resource]:
    found: dict[str, Resource] = {}
    while True:
        page = await lister(limit=_PAGE_SIZE, **query)
        # An empty list may come without `data`, and without `has_more`.
        items = page.get("data") or []
        if type(items) is not list or not all(type(each) is dict and each.get("_id") for each in items):
            raise FatalError("orq sent a list whose items have no `_id`. Check ORQ_BASE_URL.")
        before = len(found)
        found.update((each["_id"], each) for each in items)
        has_more = page.get("has_more")
        if not (bool(items) if has_more is None else has_more):
            return list(found.values())
        if len(found) == before:
            raise FatalError(
                f"orq's list does not go on after {before:,} items, though it says there are more. Try again."
            )
        query["starting_after"] = items[-1]["_id"]


async def find(lister: Lister, kind: str, field: str, name: str) -> Resource | None:
    """The one resource whose `field` is `name`. orq's search also matches parts of names, in any case."""
    try:
        listed = await list_all(lister, **({} if field == "_id" else {"search": name}))
    except HttpError as error:
        remedy = {403: " Check the key's permissions.", 404: " ORQ_BASE_URL must be the host, with no path."}
        raise FatalError(f"cannot list orq's {kind}s: {error}.{remedy.get(error.status, '')}") from None
    matches = [each for each in listed if each.get(field) == name]
    if len(matches) > 1:
        ids = ", ".join(sorted(each["_id"] for each in matches))
        raise FatalError(f"orq has {len(matches)} {kind}s named `{name}` ({ids}). Name one by its `id`.")
    return matches[0] if matches else None
