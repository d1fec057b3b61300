"""The tools that a target offers its model."""

from collections.abc import Callable
from typing import Any

from evalspec.errors import FatalError, RowError
from evalspec.kinds import Call, Context, Options, Scope, parse_embedded_json
from evalspec.providers.api import ToolRequest

_NO_PARAMETERS = {"type": "object", "properties": {}}


class Toolbox:
    def __init__(self, options: Options, context: Context) -> None:
        self._tools: dict[str, _Tool] = {}
        for index in range(len(options.source.get("tools", ()))):
            tool = _Tool(options.within("tools", index), context)
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise FatalError(f"two of the target's `tools` are named {tool.name}. Rename one.")
        self.definitions = [tool.definition for tool in self._tools.values()]

    def bind(self, scope: Scope) -> dict[str, Any]:
        """Each tool's canned result or fixed arguments for one row."""
        return {name: tool.bind(scope) for name, tool in self._tools.items()}

    def mistake(self, asked: ToolRequest) -> str | None:
        """Why a call is not run, worded for the model."""
        if asked.name not in self._tools:
            return f"There is no tool named {asked.name}. Tools: {', '.join(self._tools) or 'none'}."
        problem = self._tools[asked.name].problem_with(parse_embedded_json(asked.arguments))
        return problem and f"Invalid arguments: {problem}."

    async def run(self, asked: ToolRequest, bound: dict[str, Any], call: Call) -> Any:
        return await self._tools[asked.name].run(
            parse_embedded_json(asked.arguments), bound[asked.name], call
        )


class _Tool:
    def __init__(self, options: Options, context: Context) -> None:
        from evalspec.kinds.json_schema import schema_checker

        self.name: str = options["name"]
        parameters = options.get("parameters", _NO_PARAMETERS)
        described = {key: options[key] for key in ("name", "description", "strict") if key in options}
        self.definition = described | {"parameters": parameters}
        # An argument that the model made up would crash the function, and that would be blamed on the suite.
        closed = ({"additionalProperties": False} if "properties" in parameters else {}) | parameters
        self._misfit = schema_checker(closed)
        self._function = context.python.add(options["function"]) if "function" in options else None
        per_row = "result" if self._function is None else "args"
        self.bind: Callable[[Scope], Any] = options.template(per_row) if per_row in options else lambda _: {}

    def problem_with(self, arguments: Any) -> str | None:
        if not isinstance(arguments, dict):
            return "they must be one JSON object"
        error = self._misfit(arguments)
        if error is None:
            return None
        return f"{'.'.join(map(str, error.path))}: {error.message}" if error.path else error.message

    async def run(self, arguments: dict[str, Any], bound: Any, call: Call) -> Any:
        if self._function is None:
            return bound
        try:
            result, _ = await self._function.call(call.seat, (), arguments | bound)
        except RowError as error:
            raise RowError(f"the tool {self.name} failed: {error}") from error
        return result
