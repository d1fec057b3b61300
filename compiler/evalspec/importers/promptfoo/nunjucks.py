"""Nunjucks templates as evalspec's own, printing the same text for the values that the rows hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.errors import EvalspecError
from evalspec.importers.promptfoo.reader import RefusalError
from evalspec.language.expr.problems import SourceError
from evalspec.language.templates import as_text, compile_template, is_template

_TAG = re.compile(
    r"(?s)(?P<raw>\{%-?\s*(?:raw|verbatim)\s*-?%\}.*?\{%-?\s*end(?:raw|verbatim)\s*-?%\})|\{#.*?#\}"
    r"|(?P<open>\{[{%]-?)(?P<body>.*?)(?P<close>-?[%}]\})"
)
_UNCLOSED = re.compile(r"(?m)\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$")
_PATH = r"[A-Za-z_]\w*(?:\.\w+|\[\d+\])*"
_TOKEN = re.compile(
    rf"""(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\|\s*(?P<filter>\w+)(?P<arguments>\(\s*\)|\()?"""
    rf"|\bis\s+(?:not\s+)?(?:defined|undefined)\b|(?<![\w.])(?P<path>{_PATH})(?P<call>\s*\()?|[=!]==|[+/]"
)
_WORDS = {"and", "or", "not", "in", "if", "else", "true", "false", "none"}
_SAME_FILTERS = {"upper", "lower", "trim", "length", "first", "last", "join", "replace", "default", "d"}
_BY_HAND = "simplify the template, and put this part back in evalspec's own syntax after the import"


def literal(text: str) -> str:
    """A template that gives just this text."""
    if not is_template(text) and not re.search(
        r"\{\s*[A-Za-z_][\w.]*\s*\}|^\s*(row|output|params|env)\.\w+\s*$", text
    ):
        return text
    return (
        "{% raw %}"
        + re.sub(r"\{%(?=[-+\s]*endraw)", "{% endraw %}{{ '{%' }}{% raw %}", text)
        + "{% endraw %}"
    )


def has_tags(text: str) -> bool:
    """promptfoo takes a text as it is if one of its lines leaves a tag open."""
    return is_template(text) and ("endraw" in text or not _UNCLOSED.search(text))


def variables_in(text: str) -> set[str]:
    return set(re.findall(r"\{\{-?\s*([A-Za-z_]\w*)", text))


def rendered(node: Node, text: str, values: Mapping[str, Any], others: Iterable[str] = ()) -> str:
    """The text that promptfoo makes of a template for one test. Only other tests set the `others`."""
    if not is_template(text):
        return text
    try:
        return as_text(
            compile_template(Template(node, [dict.fromkeys(others) | dict(values)]).convert(text))(
                {"row": values}
            )
        )
    except (EvalspecError, SourceError) as error:
        raise RefusalError(node, f"this template cannot be filled in: {error}", _BY_HAND) from None


class Template:
    """`trimmed` names the variables that are read from files, and `fixed` the text for names of no row."""

    def __init__(
        self,
        node: Node,
        rows: Sequence[Mapping[str, Any]],
        *,
        trimmed: frozenset[str] = frozenset(),
        fixed: Mapping[str, str] = {},
        sees_env: bool = False,
    ) -> None:
        self._node, self._rows, self._trimmed = node, rows, trimmed
        self._fixed, self._sees_env = fixed, sees_env
        self._locals: dict[str, list[Any]] = {}
        self._part: tuple[int, int] | None = None
        self.unset: set[str] = set()
        """The variables that were read, and that no row has."""

    def convert(self, text: str) -> str:
        if not is_template(text):
            return literal(text)
        converted = _TAG.sub(self._tag, text)
        # Alone, a placeholder would keep its value's type.
        alone = re.fullmatch(rf"\{{\{{ row\.({_PATH}) \}}\}}", converted)
        if alone and any(type(each) is not str for each in self._values(alone[1])):
            return f"{{{{ row.{alone[1]} | string }}}}"
        return converted

    def _refusal(self, message: str, fix: str = _BY_HAND) -> RefusalError:
        return RefusalError(self._node, message, fix, self._part)

    def _tag(self, tag: re.Match[str]) -> str:
        self._part = tag.span() if tag.string == self._node.value else None
        if not tag["open"]:
            return re.sub(r"(\{%-?\s*(?:end)?)verbatim", r"\1raw", tag[0])
        body = tag["body"].strip()
        if tag["open"].startswith("{%"):
            return f"{tag['open']} {self._statement(body)} {tag['close']}"
        if body in self._fixed:
            return self._fixed[body]
        plain = re.fullmatch(rf"""({_PATH})(?:\s*\|\s*default\((["'])([^\\"']*)\2\))?""", body)
        if (
            plain
            and plain[1] not in _WORDS
            and "-" not in tag["open"] + tag["close"]
            and self._is_unset(plain[1])
        ):
            return literal(plain[3] or "")
        return f"{tag['open']} {self._printed(body)} {tag['close']}"

    def _statement(self, body: str) -> str:
        word = body.split(maxsplit=1)[0] if body else ""
        loop = re.fullmatch(r"(?s)for\s+(\w+)(?:\s*,\s*(\w+))?\s+in\s+(.+)", body)
        assignment = re.fullmatch(r"(?s)set\s+(\w+)\s*=\s*(.+)", body)
        if body in ("else", "endif", "endfor"):
            return body
        if word in ("if", "elif", "elseif"):
            condition = self._expression(body.removeprefix(word).strip(), is_condition=True)
            return f"{'if' if word == 'if' else 'elif'} {condition}"
        if loop:
            return self._loop(*loop.groups())
        if assignment:
            value = self._expression(assignment[2])
            self._locals[assignment[1]] = self._values(assignment[2])
            return f"set {assignment[1]} = {value}"
        raise self._refusal(f"the tag `{{% {word} %}}` is not converted")

    def _loop(self, first: str, second: str | None, over: str) -> str:
        source, values = self._expression(over), self._values(over)
        if None in values:
            source += " | default({})" if second else " | default([])"
        self._locals["loop"] = [{}]
        if second:
            self._locals[first] = [""]
            self._locals[second] = [
                each for value in values if type(value) is dict for each in value.values()
            ]
            return f"for {first}, {second} in {source} | items"
        self._locals[first] = [each for value in values if type(value) is list for each in value]
        return f"for {first} in {source}"

    def _printed(self, body: str) -> str:
        body = re.sub(r"\s*\|\s*safe\b", "", body)
        if not re.fullmatch(_PATH, body) or body.startswith(("env.", "loop.")) or body.endswith(".length"):
            return self._expression(body)
        values = self._values(body)
        items = [item for each in values for item in (each if type(each) is list else [each])]
        if any(isinstance(each, dict | list) for each in items):
            fix = "print its fields, or use `| dump`"
            raise self._refusal(f"`{body}` is an object, which promptfoo prints as [object Object]", fix)
        source = self._path(body, trim=False)
        is_list = any(type(each) is list for each in values)
        if is_list and any(each is not None and type(each) is not list for each in values):
            raise self._refusal(f"`{body}` is a list in only some tests", "make it a list in all, or in none")
        source += ' | default("")' if None in values else ""
        return source + (' | join(",")' if is_list else " | trim" if body in self._trimmed else "")

    def _expression(self, source: str, *, is_condition: bool = False) -> str:
        def token(found: re.Match[str]) -> str:
            path = found["path"]
            if found["filter"]:
                return self._filter(found["filter"], found["arguments"] or "")
            if found[0] in ("+", "/"):
                raise self._refusal(f"`{found[0]}` has another meaning in evalspec's templates")
            if not path or path in _WORDS:
                return {"===": "==", "!==": "!="}.get(found[0], found[0])
            if found["call"] and path != "range":
                raise self._refusal(f"the call `{path}(…)` is not converted")
            if path in ("range", "null"):
                return found[0].replace("null", "none")
            if is_condition and re.fullmatch(rf"(not )?{_PATH}", source) and self._is_unset(path):
                return "false"
            values, rest = self._values(path), source[found.end() :].lstrip()
            if is_condition and not rest.startswith("|") and ([] in values or {} in values):
                fix = f"write `{path} | length`"
                raise self._refusal(f"an empty `{path}` is true for promptfoo and false for evalspec", fix)
            if None in values and rest.startswith(("==", "!=")):
                # Any other value of the same type would do, as long as it is not the one compared with.
                absent = "(unset)" if re.match(r"""[=!]+\s*["']""", rest) else -0.5
                if re.match(r"[=!]+\s*(true|false)", rest):
                    raise self._refusal(f"`{path}` is not set in every test", "set it in `defaultTest`")
                return f"({self._path(path)} | default({absent!r}))"
            return self._path(path, trim=None not in values)

        return _TOKEN.sub(token, source)

    def _filter(self, name: str, arguments: str) -> str:
        if name == "dump":
            return f"| tojson{arguments}"
        if name not in _SAME_FILTERS:
            raise self._refusal(f"the filter `{name}` is not converted")
        return f"| {name}{arguments}"

    def _path(self, path: str, *, trim: bool = True) -> str:
        if path.endswith(".length") and not path.startswith("loop."):
            return f"({self._path(path.removesuffix('.length'))} | length)"
        name = re.split(r"[.\[]", path)[0]
        if name in self._fixed:
            alone = re.fullmatch(r"\{\{ ([^{}]*) \}\}", self._fixed[name])
            if not alone or path != name:
                raise self._refusal(
                    f"`{name}` is converted only on its own here", f"write `{{{{ {name} }}}}`"
                )
            return f"({alone[1]})"
        if name in self._locals or (name == "env" and self._sees_env):
            return path
        if name == "env":
            raise self._refusal(f"`{path}` cannot be read here", "write the value, or make it a variable")
        if name == "_conversation":
            raise self._refusal("`_conversation` is not converted", "use the target's `turns` instead")
        if self._is_unset(name):
            raise self._refusal(f"no test sets the variable `{name}`", "set it, or remove it here")
        return f"(row.{path} | trim)" if trim and path in self._trimmed else f"row.{path}"

    def _is_unset(self, path: str) -> bool:
        name = re.split(r"[.\[]", path)[0]
        if name in (*self._locals, *self._fixed, "env", "_conversation") or any(
            name in row for row in self._rows
        ):
            return False
        self.unset.add(name)
        return True

    def _values(self, path: str) -> list[Any]:
        """What the path holds in each row, with None where it is missing. Empty for any other expression."""
        if not re.fullmatch(_PATH, path):
            return []
        name, *steps = re.findall(r"\w+", path)
        if name in self._fixed:
            return [""]
        values = self._locals[name] if name in self._locals else [row.get(name) for row in self._rows]
        for step in steps:
            values = [_step(each, step) for each in values]
        return values


def _step(value: Any, step: str) -> Any:
    if type(value) is dict:
        return value.get(step)
    if isinstance(value, list | str) and step == "length":
        return len(value)
    return value[int(step)] if type(value) is list and step.isdigit() and int(step) < len(value) else None
