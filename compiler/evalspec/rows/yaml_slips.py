"""Valid YAML that silently loses a part of what was typed."""

import re

CUT_BY_COMMENT = "YAML reads ` #` as the start of a comment, and drops the rest"
CUT_BY_COMMA = "between braces, YAML ends a value at a comma or a bracket"

# An order number, a template or a pattern. No comment starts like these.
NO_COMMENT = re.compile(r"[ \t]+#(?:[A-Z-]{0,5}\d|\{\{|\\\w|\[\d).*")
STRAY_DASH = re.compile(r"\n[ \t]*- ")


def quoted(text: str) -> str:
    """The advice for writing `text` so that YAML hands it over untouched."""
    if "'" in text and not re.search(r'["\\]', text):
        return f'quote it: "{text}"'
    return "quote it: '{}'".format(text.replace("'", "''"))


def comma_advice(text: str) -> str:
    return "write the number with no comma, or quote it" if re.fullmatch(r"[\d,.]+", text) else quoted(text)
