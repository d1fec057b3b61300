"""Explains a syntax error, most often a habit from Python, JavaScript or templates."""

import re

from evalspec.language.expr.functions import FUNCTIONS, function_advice
from evalspec.language.expr.nodes import Node, excerpt
from evalspec.language.expr.problems import Problem

_NO_BRACES = "Leave the braces out: write `row.x`, not `{{ row.x }}`."
_METHODS = {"strip": "trim", "startswith": "starts_with", "endswith": "ends_with"}

# What stands before the place of the error, what stands at it, and the advice. The first that fits wins.
_FIXES = [
    (r"\$$|^$", r"\$\{", "Write the name by itself, such as `row.x`."),
    ("", r"&", "Write `and`."),
    ("", r"\|\|", "Write `or`."),
    ("", r"\|", "Filters belong to templates. Call a function, such as `len(x)` or `lower(x)`."),
    (r"[=!]=$", "=", "Write `==` or `!=`."),
    ("", "=>", "Write a comprehension, such as `[x.name for x in items]`."),
    (r"<$", ">", "Write `!=`."),
    ("", "=", "Write `==` to compare. Functions take no keyword arguments."),
    ("", "!", "Write `not`."),
    ("", r"\?\.", 'Write `has(x.y)` or `get(x, "y", default)`.'),
    ("", r"\?", "Write `a if condition else b`."),
    (r"\bis\s+(not\s+)?$", r"in\b", "Write `in` or `not in`."),
    ("", r"(AND|OR|NOT|IN)\b", "Write it in lower case."),
    ("", r"(contains|includes)\b", "Write `part in whole`."),
    ("", "[“”‘’`]", "Use straight quotes."),
    (r"\bf$", "[\"']", "Join text with `+` and `text(x)`."),
    ("", r"""("[^"]*|'[^']*)$""", "Close the quotes."),
    ("", "#", "An expression has no comments. Use `description`."),
    (r"\bfor\s+\w+\s*$", ",", "A loop has one variable. For an object, loop over `keys(x)`."),
    (r"\{[^{}:]*$", r"[,}]|for\b", "There are no sets. Write a list; `sorted(unique(x))` compares as a set."),
    ("", r",\s*f?[\"']", "An `assert` takes no message: it explains itself. Use `description`."),
    (r"\blambda\s*$", "", "Write a comprehension, such as `[x.name for x in items]`."),
    ("", r"\.\d", "Write an index in brackets, such as `x[0]`."),
    (r"\b(row|params)\.\w+ +$", r"\w", 'If the name has a space, write it like `row["order id"]`.'),
]


def syntax_problem(source: str, start: int, end: int) -> Problem:
    if braces := re.search(r"\{\{.*?\}\}|\{\{|\{%", source[: end + 200]):
        message = "this is an expression, not a template"
        return Problem("syntax", message, braces.start(), braces.end(), _NO_BRACES)
    if not source.strip():
        return Problem("syntax", "the expression is empty", 0, len(source))
    if start >= len(source):
        last = len(source.rstrip())
        return Problem("syntax", "the expression ends too soon", last - 1, last, _unfinished(source))
    before, after = source[max(0, start - 100) : start], source[start:]
    method = re.search(r"([\w.]*)\.(\w+)$", before) if after[0] == "(" else None
    if method:
        name = method[2]
        subject = method[1] if method[1][:1].isalpha() else "x"
        fix, function = function_advice(name), _METHODS.get(name, name)
        if function in FUNCTIONS:
            fix = f"Write `{function}({subject}{'' if after.startswith('()') else ', …'})`."
        return Problem(
            "syntax", f"`.{name}()` is a method, and expressions have none", start - len(name), start, fix
        )
    fixes = (fix for behind, ahead, fix in _FIXES if re.match(ahead, after) and re.search(behind, before))
    return Problem("syntax", f"unexpected `{excerpt(source, start, end, 30)}`", start, end, next(fixes, None))


def template_in_text(text: str) -> str | None:
    """Advice for a text literal that holds a placeholder, which would never be filled."""
    found = re.search(r"\{\s*((?:row|params|output)\.[\w.]+)\s*\}", text)
    return found and f"Write `{found[1]}` with no quotes or braces, and join text with `+`."


def python_escape(text: str) -> str | None:
    """An escape that Python would read, in a text literal. Here it stays as typed, and so is never found."""
    found = re.search(r"\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\r(?![^\n])|\A\\\\\Z", text)
    return found and found[0]


def wrong_case(operator: str, left: Node, right: Node) -> Node | None:
    """The literal in `"Sorry" in lower(x)`, which no text could satisfy."""
    sides = {"==": 2, "!=": 2, "in": 1, "not in": 1}.get(operator, 0)
    for literal, call in [(left, right), (right, left)][:sides]:
        if literal.text and call.kind == "call" and call.value in ("lower", "upper"):
            return literal if getattr(literal.text, call.value)() != literal.text else None
    return None


def _unfinished(source: str) -> str | None:
    for opening, closing in ("()", "[]", "{}"):
        if source.count(opening) > source.count(closing):
            return f"Add the missing `{closing}`."
    return "An `if` needs its `else`." if " if " in source and " else " not in source else None
