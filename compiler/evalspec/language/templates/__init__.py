"""Sandboxed Jinja2 templates. Text with nothing but dotted paths, by far the commonest, never loads Jinja."""

from collections.abc import Mapping
from functools import lru_cache

from evalspec.language.expr import ANY, TEXT, Checked, Type
from evalspec.language.expr.lookup import Lookup
from evalspec.language.expr.nodes import Node
from evalspec.language.expr.problems import SourceError
from evalspec.language.expr.types import comparable
from evalspec.language.expr.values import as_text
from evalspec.language.templates.lookalikes import bare_path, foreign_placeholder
from evalspec.language.templates.paths import Render, check_plain, compile_plain, split_plain
from evalspec.language.templates.patterns import is_alone

__all__ = ["as_text", "check_template", "compile_template", "is_template"]


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def check_template(source: str, names: Mapping[str, Type], *, expect: Type | None = None) -> Checked:
    """Any text may be checked: one with no braces can still be a `row.x` that lacks them."""
    if not is_template(source):
        problem = bare_path(source, names) or foreign_placeholder(source, names)
        return Checked(ANY, (problem,)) if problem else Checked(TEXT)
    lookup = Lookup(source, names)
    if pieces := split_plain(source):
        lookup.problems += filter(None, [foreign_placeholder(source, names)])
        return _finish(lookup, check_plain(pieces, lookup), expect)
    from evalspec.language.templates.jinja_checker import check_jinja

    try:
        return _finish(lookup, check_jinja(lookup), expect)
    except SourceError as error:
        return Checked(ANY, (error.problem,))


@lru_cache(maxsize=1024)
def compile_template(source: str, *, url: bool = False, pattern: bool = False) -> Render:
    """In a `url` or a `pattern`, what comes from anywhere but `params` and `env` is escaped."""
    if not is_template(source):
        return lambda scope: source
    pieces = split_plain(source)
    if pieces and not (pattern and is_alone(source)):
        return compile_plain(pieces, url, pattern)
    from evalspec.language.templates.jinja_compiler import compile_jinja

    return compile_jinja(source, url, pattern)


def _finish(lookup: Lookup, found: Type, expect: Type | None) -> Checked:
    as_good_as_text = expect == TEXT and found.kind in ("number", "boolean")
    if expect and not (lookup.problems or comparable(found, expect) or as_good_as_text):
        message = f"this gives {found}, but {expect} is needed here"
        fix = "Only a lone `{{ … }}` keeps its type. Declare a CSV column's type in `dataset.columns`."
        whole = Node("literal", None, (), 0, len(lookup.source))
        lookup.report("type", message, whole, fix if found == TEXT else None)
    return lookup.checked(found)
