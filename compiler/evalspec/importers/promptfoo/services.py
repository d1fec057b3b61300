"""Providers that are HTTP services or programs."""

import json
import re
import shlex
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.inline_code import JS_FUNCTION
from evalspec.importers.promptfoo.prompts import Prompt, as_json
from evalspec.importers.promptfoo.reader import RefusalError, is_file, text_of

_HTTP_KEYS = ("url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser")
_OTHER_HTTP_KEYS = (
    "request$|transform|validateStatus|session|signature|auth|tls|multipart|tool|useHttps|stateful"
)
_FIELD = re.compile(r"""json((?:\??\.[A-Za-z_]\w*|(?:\?\.)?\[(?:\d+|'[\w -]+'|"[\w -]+")\])*)""")


def http_request(
    conversion: Conversion, node: Node, config: dict[str, Node], prompt: Prompt
) -> dict[str, Any]:
    """`node` is the provider's id, which may be the URL."""
    for key in sorted(config.keys() - {*_HTTP_KEYS, "maxRetries"}):
        if re.match(_OTHER_HTTP_KEYS, key):
            fix = "remove it, and see docs/services.md for what the `http` target takes"
            conversion.reader.refuse(config[key].label, f"`{key}` of an HTTP provider is not converted", fix)
        else:
            conversion.reader.note(config[key].label, f"`{key}` changes no request, and was left out.")
    if not isinstance(prompt.template, str):
        raise RefusalError(
            prompt.node, "a JSON prompt for an HTTP provider is not converted", "move it to `body`"
        )
    address = config.get("url", node)
    if not re.match(r"https?://|\{\{", text_of(address, "`url`")):
        raise RefusalError(address, "this provider has no URL", "give it `config.url`")
    options: dict[str, Any] = {"sees_env": True, "fixed": {"prompt": prompt.template}}
    url = conversion.templates(address, **options)
    for name, value in conversion.reader.entries(config.get("queryParams"), "`queryParams`").items():
        url += f"{'&' if '?' in url else '?'}{name}={conversion.templates(value, name, **options)}"
    method = str(config["method"].value).upper() if "method" in config else "GET"
    request = {"url": url, "method": method}
    if "headers" in config:
        headers = conversion.reader.entries(config["headers"], "`headers`").items()
        request["headers"] = {
            name: str(conversion.templates(each, name, **options)) for name, each in headers
        }
    if "body" in config and method != "GET":
        body = conversion.templates(_body(conversion, config["body"]), **options)
        request["body"] = _as_values(conversion, config["body"], body)
    return request


def _body(conversion: Conversion, node: Node) -> Node:
    node = conversion.reader.loaded(node)
    data = as_json(conversion, node, always_text=("prompt",)) if isinstance(node.value, str) else None
    if data is None and re.search(r"\|\s*dump\b", str(node.value)) and isinstance(node.value, str):
        raise RefusalError(node, "this body is JSON only once it is filled in", "write it as a mapping")
    return data or node


def _as_values(conversion: Conversion, node: Node, body: Any) -> Any:
    """promptfoo sends each text of a body that holds JSON as the parsed value."""
    if isinstance(body, dict):
        return {key: _as_values(conversion, node, each) for key, each in body.items()}
    if isinstance(body, list):
        return [_as_values(conversion, node, each) for each in body]
    alone = re.fullmatch(r"\{\{ row\.(\w+)( \|[^{}]*)? \}\}", str(body))
    values = [row.get(alone[1]) for row in conversion.rows.values] if alone else []
    if alone and alone[2] == " | tojson" and all(isinstance(each, dict | list) for each in values):
        return f"{{{{ row.{alone[1]} }}}}"
    if alone and any(isinstance(each, str) and _holds_json(each) for each in values):
        message = (
            f"promptfoo sends the JSON text in `{alone[1]}` as a value, and evalspec would send the text"
        )
        conversion.reader.note(node, f"{message}. For the value, declare the column as `json`.")
    return body


def _holds_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def response_parser(config: dict[str, Node]) -> Node | None:
    return config.get("transformResponse") or config.get("responseParser")


def answer_expression(parser: Node | None) -> str | None:
    """None where it takes code to pick the answer from the response."""
    if parser is None:
        return "response"
    field = _FIELD.fullmatch(text_of(parser, "`transformResponse`").strip())
    if not field or field[1].endswith(".length"):
        return None
    return "response" + field[1].replace("?.[", "[").replace("?.", ".")


def parser_source(conversion: Conversion, parser: Node) -> str:
    if is_file(parser):
        file = conversion.modules.code_file(parser, parser.value)
        if file is None or file.language != "javascript":
            raise RefusalError(parser, "`transformResponse` must be JavaScript", "name such a file")
        return conversion.modules.function(parser, file, "target")
    code: str = parser.value.strip().rstrip(";")
    return code if JS_FUNCTION.match(code) else f"(json, text, context) => (\n  {code}\n)"


def command_line(conversion: Conversion, node: Node) -> list[str]:
    try:
        words = shlex.split(node.value.removeprefix("exec:"))
    except ValueError as error:
        raise RefusalError(node, f"this command cannot be read: {error}", "close its quotes") from None
    if not words:
        raise RefusalError(node, "this provider has no command", "write it after `exec:`")
    return [conversion.templates(node.derive(word), sees_env=True) for word in words]
