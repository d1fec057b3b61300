"""Goes through orq's lists, page by page."""

from typing import Any

from evalspec.errors import FatalError
from evalspec.providers.orq.connection import Lister, Resource
from evalspec.services.http import HttpError

_PAGE_SIZE = 200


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
