"""A judge that is stored on orq.ai."""

from math import inf
from typing import Any

from msgspec import UNSET

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Call, Case, Context, Finding, Judge, Options, Unpinned, parse_embedded_json
from evalspec.language.templates import as_text
from evalspec.providers.media import Attachments
from evalspec.providers.orq import Connection, is_pinned, read_object, segment
from evalspec.providers.orq.judges import check_fit, find_judge, output_type, prompt_variables
from evalspec.results import ToolCall
from evalspec.services.excerpts import head
from evalspec.services.http import HttpError

# Each option, and the field that it fills.
_ABOUT_THE_ROW = {"query": "user_query", "reference": "expected_output", "system": "system_instructions"}
_JUDGED = (None, "passed", "condition_failed")


def build(options: Options, context: Context) -> Judge:
    return _Evaluator(options, context)


class _Evaluator(Judge):
    def __init__(self, options: Options, context: Context) -> None:
        self._orq = Connection(context.environment, context.http)
        self._options = options.source
        self._id = self._name = str(options["id" if "id" in options else "key"])
        self._given = {
            name: options.template(name)
            for name in ("query", "reference", "system", "retrievals", "variables")
            if name in options
        }
        self._stand_in = options.stand_in
        self._reads: set[str] = set()
        self._wants_messages = False

    async def prepare(self) -> Any:
        name, _, version = self._name.partition("@")
        judge = await find_judge(self._orq.lister("/v2/evaluators"), name, self._options)
        create = self._options.get("create", {})
        if judge is None:
            remedy = "Create it with `evalspec sync`." if create else "Check the name and the key's project."
            raise FatalError(f"orq has no judge `{name}`. {remedy}")
        self._id = judge["_id"] + (f"@{version}" if version else "")
        reads = prompt_variables(judge.get("prompt") or create.get("prompt", ""))
        self._wants_messages = "input.all_messages" in reads
        if version not in ("", "latest"):
            # What was found is the newest version, which is no ground to refuse this one.
            return self._id if is_pinned(version) else Unpinned(self._id)
        check_fit(name, judge, self._options)
        self._reads = reads
        shows_edits = any(judge.get(field) for field in ("prompt", "code", "updated"))
        return judge if shows_edits else Unpinned(judge)

    def request(self, case: Case) -> Any:
        given = {name: render(case.scope) for name, render in self._given.items()}
        context: dict[str, Any] = {"input": self._input(case, given), "output": self._output(case)}
        if "variables" in given:
            context["variables"] = given["variables"]
        # Given `messages`, orq ignores the query and the answer, so they go only to a prompt that asks.
        if self._wants_messages:
            context["messages"] = case.output.messages or [
                {"role": "user", "content": context["input"].get("user_query", "")},
                {"role": "assistant", "content": case.answer},
            ]
        return {"context": context}

    def _input(self, case: Case, given: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        said = [each.get("content") for each in case.output.messages or () if each.get("role") == "user"]
        for option, field in _ABOUT_THE_ROW.items():
            candidates = [given.get(option), self._stand_in(option, case.row)]
            if option == "query":
                candidates += said[-1:]
            value = next((each for each in candidates if each is not None), None)
            if value is not None:
                fields[field] = self._text(value, field)
            elif f"input.{field}" in self._reads:
                raise RowError(
                    f"the judge reads `{{{{input.{field}}}}}`, and this row has nothing for it. "
                    f"Give the scorer a `{option}`, or skip the row with `when`."
                )
        if "retrievals" in given:
            found = parse_embedded_json(given["retrievals"])
            fields["retrievals"] = [as_text(each) for each in (found if type(found) is list else [found])]
        return fields

    def _text(self, value: Any, field: str) -> str:
        media = Attachments()
        text = as_text(media.take(value))
        # For a pinned version, what the prompt reads is not known.
        if media and (f"input.{field}" in self._reads or not self._reads):
            raise RowError(
                f"`input.{field}` holds an image or a PDF, and orq takes only text there. "
                "Use a `judge`, or give the scorer the text alone."
            )
        return text

    def _output(self, case: Case) -> dict[str, Any]:
        reads_calls = "output.tools_called" in self._reads
        calls = case.tool_calls if reads_calls else case.output.tool_calls
        # An agent that only acted can be judged on its calls, by a judge that sees them.
        answer = (case.output.answer or "") if reads_calls and calls else case.answer
        return {"response": answer} | ({} if calls is None else {"tools_called": [*map(_as_strings, calls)]})

    async def send(self, request: Any, call: Call) -> Finding:
        try:
            reply = await self._orq.invoke(
                f"/v3/evaluators/{segment(self._id)}/invoke",
                request,
                call,
                what=f"judge `{self._name}`",
                remedy="Check its name and version.",
                repeatable=True,
            )
        except HttpError as error:
            if error.status in (403, 500):
                raise RowError(
                    f"{error}. If every row gets this, the judge's model may be retired."
                ) from None
            raise
        verdict = read_object(reply)
        # `passed` is the guardrail's word, and is true for a judge that has none.
        value, reason = verdict.get("value"), as_text(verdict.get("explanation") or "")
        if verdict.get("status") not in _JUDGED or value is None:
            raise RowError(f"the judge `{self._name}` gave no verdict: {reply.excerpt}")
        return self._finding(value, reason)

    def _finding(self, value: Any, reason: str) -> Finding:
        kind = output_type(self._options)
        if kind == "categorical":
            choices = self._options["choices"]
            if type(value) is str and value in choices:
                return Finding(choices[value], f"{value}: {reason}" if reason else value)
            wanted = f"one of its `choices` ({', '.join(choices)})"
        elif kind == "number":
            bounds = self._options.get("range", {"min": -inf, "max": inf})
            if type(value) in (int, float) and bounds["min"] <= value <= bounds["max"]:
                return Finding(value, reason)
            wanted = "a number in its `range`" if "range" in self._options else "a number"
        elif type(value) is bool:
            return Finding(value, reason)
        else:
            wanted = "true or false"
        raise RowError(
            f"the judge `{self._name}` answered {head(repr(value), 80)}, and the scorer expects {wanted}."
        )


def _as_strings(call: ToolCall) -> dict[str, str]:
    """orq refuses anything else."""
    fields = {"name": call.name, "arguments": call.arguments, "output": call.result}
    return {name: as_text(value) for name, value in fields.items() if value is not UNSET}
