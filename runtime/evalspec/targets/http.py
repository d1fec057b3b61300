"""Any service that answers over HTTP, with JSON, text or a stream of events."""

from typing import Any

from evalspec.errors import FatalError, NotProducedError, RowError
from evalspec.kinds import Call, Context, Options, Scope, Target, build_output, parse_embedded_json
from evalspec.language.expr import compile_condition, compile_expression
from evalspec.language.templates import as_text
from evalspec.results import Output
from evalspec.services.excerpts import head
from evalspec.services.http import Event, Reply
from evalspec.targets._bodies import Body
from evalspec.targets._endings import has_known_end, is_known_format, why_cut_off
from evalspec.transcripts.outputs import FIELDS


class _Http(Target):
    def __init__(self, options: Options, context: Context) -> None:
        self._context = context
        self._http = context.http
        self._method = options.get("method", "POST" if "body" in options else "GET")
        self._url = options.template("url", url=True)
        self._headers = options.template("headers") if "headers" in options else lambda scope: {}
        if "headers" in options:
            written = options.within("headers")
            fixed = {name: as_text(written[name]) for name in written.source if not written.varies(name)}
            context.environment.protect_named(fixed)
        self._body = Body(options) if "body" in options else None
        source = options.source
        self._fields = {name: compile_expression(source[name]) for name in FIELDS if name in source}
        self._ends = compile_condition(source["last_event"]) if "last_event" in source else None
        self._has_seen_an_end = False

    def request(self, scope: Scope) -> Any:
        headers = {name.lower(): as_text(value) for name, value in self._headers(scope).items()}
        body = None
        if self._body is not None:
            body, headers["content-type"] = self._body.render(scope, headers.get("content-type"))
        return {"method": self._method, "url": as_text(self._url(scope)), "headers": headers, "body": body}

    async def send(self, request: Any, call: Call) -> Output:
        reply = await self._http.request(
            request["method"],
            request["url"],
            headers=request["headers"] | ({"traceparent": call.watch.traceparent} if call.watch else {}),
            content=request["body"],
            is_last=self._is_last if self._ends else None,
            timing=call,
        )
        fields = {"data": _parsed(reply)}
        self._check_whole(reply, fields["data"])
        scope = self._context.constants | {"response": fields["data"]}
        for name, evaluate in self._fields.items():
            try:
                fields[name] = evaluate(scope)
            except (NotProducedError, RowError) as error:
                raise RowError(
                    f"the target's `{name}` does not fit the reply: {str(error).rstrip('.')}. "
                    f"{reply.host} sent: {reply.excerpt}"
                ) from None
        return build_output(fields)

    def _check_whole(self, reply: Reply, response: Any) -> None:
        """Half an answer would pass any check for what must not be said."""
        parts = [event["data"] for event in response] if reply.is_stream else [response]
        for part in parts:
            unfinished = why_cut_off(part)
            if unfinished:
                raise RowError(f"the reply of {reply.host} {unfinished}.")
        if not reply.is_stream or self._ends:
            return
        if has_known_end(reply):
            self._has_seen_an_end = True
        elif self._has_seen_an_end or is_known_format(response):
            raise RowError(f"{reply.host} ended its stream before the last event.")
        else:
            # Every row would be paid for, and end like this one.
            raise FatalError(
                f"{reply.host} streams in a format of its own, so nothing shows that a reply is whole. "
                """Say which event ends it, such as `last_event: event.event == "done"`. """
                f"Its last event was: {head(as_text(response[-1]))}"
            )

    def _is_last(self, event: Event) -> bool:
        assert self._ends is not None
        try:
            return self._ends(self._context.constants | {"event": event})
        except (NotProducedError, RowError):
            # Events differ in shape, and one without the field in question is not the last.
            return False


def _parsed(reply: Reply) -> Any:
    if reply.is_stream:
        return reply.events()
    if not reply.body:
        return None
    if reply.is_json:
        return reply.json()
    return reply.text if "content-type" in reply.headers else parse_embedded_json(reply.text)


def build(options: Options, context: Context) -> Target:
    return _Http(options, context)
