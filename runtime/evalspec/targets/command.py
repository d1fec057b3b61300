"""A program that is run for each row."""

from typing import Any

import msgspec

from evalspec.errors import RowError
from evalspec.kinds import Call, Context, Options, Scope, Target, build_output
from evalspec.language.templates import as_text
from evalspec.results import Output
from evalspec.services.excerpts import head
from evalspec.services.processes import run_program
from evalspec.targets._inputs import whole_row


class _Command(Target):
    open_files = 4

    def __init__(self, options: Options, context: Context) -> None:
        self._context = context
        self._argv = options.template("argv")
        self._input = options.template("input") if "input" in options else whole_row(context.plan.withheld)
        self._format = options["format"]
        # The pipes carry UTF-8, which a Python program would not assume under every locale.
        self._env = {**context.environment.variables, "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}

    def request(self, scope: Scope) -> Any:
        value = self._input(scope)
        return {
            "argv": [as_text(each) for each in self._argv(scope)],
            "input": value if isinstance(value, str) else msgspec.json.encode(value).decode() + "\n",
            "format": self._format,
        }

    async def send(self, request: Any, call: Call) -> Output:
        context, argv = self._context, request["argv"]
        await context.pacer.wait(call)
        call.attempts += 1
        stdout = await run_program(
            argv,
            request["input"].encode(),
            folder=context.folder,
            env=self._env | call.watch.variables if call.watch else self._env,
            timeout=context.plan.run.timeout,
        )
        try:
            text = stdout.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise RowError(f"`{argv[0]}` printed bytes that are not UTF-8. Have it print UTF-8.") from None
        if self._format == "text":
            # Silence is no answer: an empty one would pass every check that forbids something.
            return build_output({"answer": text or None})
        try:
            return build_output(msgspec.json.decode(text, type=dict))
        except (msgspec.DecodeError, RecursionError):
            raise RowError(
                f"`{argv[0]}` must print one JSON object, and its logs to stderr. "
                f"It printed: {head(text) or 'nothing'}"
            ) from None


def build(options: Options, context: Context) -> Target:
    return _Command(options, context)
