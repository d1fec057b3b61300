"""The connection to orq.ai. Replies are read as plain JSON, since the SDK's models reject some real ones."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from evalspec.errors import FatalError, RowError
from evalspec.services.http import HttpClient, HttpError, Reply
from evalspec.services.http.refusals import RefusedKeyError
from evalspec.services.secrets.environment import Environment
from evalspec.services.timing import Timing

DEFAULT_BASE_URL = "https://my.orq.ai"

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
        except RefusedKeyError as error:
            raise FatalError(error.message, "Check ORQ_API_KEY.") from None

    async def get(self, path: str, **query: Any) -> Resource:
        return read_object(await self.send("GET", path, params=query))

    def lister(self, path: str) -> Lister:
        return partial(self.get, path)

    async def invoke(
        self, path: str, body: Any, timing: Timing, *, what: str, remedy: str, repeatable: bool
    ) -> Reply:
        """One row's call. Once it is plain that none can succeed, the rows that wait do not ask again."""
        if self._hopeless:
            raise FatalError(self._hopeless)
        self._calls += 1
        # Refusals come back sooner than answers, so calls count in the order in which they were sent.
        is_early = self._calls <= _FIRST_CALLS
        try:
            reply = await self.send("POST", path, json=body, repeatable=repeatable, timing=timing)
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
