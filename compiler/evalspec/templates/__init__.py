"""Sandboxed Jinja2 templates. Text with nothing but dotted paths, by far the commonest, never loads Jinja."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from evalspec.expr import ANY, TEXT, Checked, Problem, Type
from evalspec.expr.problems import SourceError
from evalspec.expr.values import as_text
from evalspec.templates.paths import (
    TemplateLookup,
    bare_path,
    check_plain,
    compile_plain,
    foreign_placeholder,
    split_plain,
)

__all__ = ["as_text", "check_template", "compile_template", "is_template"]


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def check_template(source: str, names: Mapping[str, Type], *, expect: Type | None = None) -> Checked:
    """Any text may be checked: one with no braces can still be a `row.x` that lacks them."""
    if not is_template(source):
        problem: Problem | None = bare_path(source, names) or foreign_placeholder(source, names)
        return Checked(ANY, (problem,)) if problem else Checked(TEXT)
    lookup = TemplateLookup(source, names)
    if pieces := split_plain(source):
        lookup.problems += filter(None, [foreign_placeholder(source, names)])
        return lookup.finish(check_plain(pieces, lookup), expect)
    from evalspec.templates.jinja_checker import check_jinja

    try:
        return lookup.finish(check_jinja(lookup), expect)
    except SourceError as error:
        return Checked(ANY, (error.problem,))


@lru_cache(maxsize=1024)
def compile_template(source: str, *, url: bool = False) -> Callable[[dict[str, Any]], Any]:
    """In a `url`, what comes from anywhere but `params` and `env` is percent-encoded."""
    if not is_template(source):
        return lambda scope: source
    if pieces := split_plain(source):
        return compile_plain(pieces, url)
    from evalspec.templates.jinja_compiler import compile_jinja

    return compile_jinja(source, url)
