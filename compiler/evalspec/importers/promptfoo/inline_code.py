"""A config's inline JavaScript and Python as the source of functions."""

import ast
import re
import textwrap

from evalspec.compiler.source.nodes import Node
from evalspec.importers.promptfoo.reader import RefusalError

_JS_TOKEN = re.compile(
    r"""(["'`])(?:\\.|(?!\1)[^\\])*\1|(?<=[(,=:!&|?;])\s*/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\[])+/|[()\[\]{};]"""
)
_LONGEST_ARGUMENTS = 70
JS_FUNCTION = re.compile(r"\s*(async\s*)?(\([^()]*\)\s*=>|\w+\s*=>|function\b)")


def javascript_function(node: Node, code: str) -> str:
    """One line is an expression, perhaps after declarations. Several are a function's body."""
    code = code.rstrip().replace("process.mainModule.require", "require")
    if "\n" not in code:
        code = _returning(node, code.strip().rstrip("; "))
    # Indenting would change a template literal that spans lines.
    spans_lines = any(line.count("`") % 2 and "```" not in line for line in code.split("\n"))
    parameters = "output, context" if re.search(r"\bcontext\b", code) else "output"
    return f"({parameters}) => {{\n{code if spans_lines else textwrap.indent(code, '  ')}\n}}"


def _returning(node: Node, line: str) -> str:
    if re.match(r"(return|if|for|try|throw)\b", line):
        message = "promptfoo cannot run this: code on one line must be an expression"
        raise RefusalError(node, message, "remove `return`, or write the code on several lines")
    depth = start = 0
    if re.match(r"(const|let|var)\s", line):
        for token in _JS_TOKEN.finditer(line):
            depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
            if token[0] == ";" and depth == 0:
                start = token.end()
        if not start or re.match(r"\s*return\b", line[start:]):
            message = "promptfoo cannot run this: declarations on one line must end in an expression"
            raise RefusalError(node, message, "write the code on several lines, with `return`")
    return f"{line[:start]}\nreturn {line[start:].strip()};".lstrip()


def python_body(node: Node, code: str) -> str:
    body = textwrap.indent(code.rstrip() if "\n" in code else f"return {code.strip()}", "    ")
    try:
        ast.parse(f"def check():\n{body}")
    except (SyntaxError, ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        fix = "write one line as an expression, or several as a function's body"
        raise RefusalError(node, f"this is not valid Python: {cause}", fix) from None
    return body


def never_returns(code: str) -> bool:
    """Several lines are a function's body, so a function that they only write out is never called."""
    is_only_defined = re.match(r"\s*(async\s*)?\([^()]*\)\s*=>", code)
    return "\n" in code and (not re.search(r"\breturn\b", code) or bool(is_only_defined))


def call_source(function: str, arguments: list[str], indent: str) -> str:
    """With each argument on its own line, where they are too long for one."""
    if len(", ".join(arguments)) <= _LONGEST_ARGUMENTS or any("\n" in each for each in arguments):
        return f"{function}({', '.join(arguments)})"
    return f"{function}(\n" + "".join(f"{indent}{each},\n" for each in arguments) + ")"
