"""Text that was meant as a placeholder, and would be sent as it is."""

import re
from collections.abc import Mapping

from evalspec.language.expr import Problem, Record, Type
from evalspec.language.expr.parser import PLAIN_PATH
from evalspec.language.expr.suggest import did_you_mean
from evalspec.language.templates.paths import PLACEHOLDER

# Not LaTeX's `\boxed{answer}`, nor GraphQL's `{ id }`.
_FOREIGN = re.compile(rf"\$?\{{\s*({PLAIN_PATH})\s*\}}\}}?|(?<![\w\\}}])\$?\{{([A-Za-z_]\w*)\}}")


def bare_path(text: str, names: Mapping[str, Type]) -> Problem | None:
    """`row.message` without its braces. File names such as `output.json` name no field, and pass."""
    path = text.strip()
    if "." not in path or not re.fullmatch(PLAIN_PATH, path):
        return None
    root, field = path.split(".")[:2]
    type_ = names.get(root)
    if root == "env":
        meant = type_ is not None and field.isupper()
    elif isinstance(type_, Record) and not type_.open:
        meant = did_you_mean(field, type_.fields) is not None
    else:
        meant = type_ is not None
    if not meant:
        return None
    fix = f'Write "{{{{ {path} }}}}". For the text itself, write "{{{{ \'{path}\' }}}}".'
    return Problem("bare-path", f"`{path}` is taken as plain text here", 0, len(text), fix)


def foreign_placeholder(source: str, names: Mapping[str, Type]) -> Problem | None:
    """`{row.x}`, `${row.x}` or, in text with no placeholder of ours, `{x}` for a column."""
    row, blanked = names.get("row"), PLACEHOLDER.sub(lambda ours: " " * len(ours[0]), source)
    columns = row.fields if isinstance(row, Record) and blanked == source else ()
    for found in _FOREIGN.finditer(blanked):
        name = found[1] or found[2]
        path = f"row.{name}" if name in columns else name
        if "." in path and path.partition(".")[0] in names:
            fix = f"Write `{{{{ {path} }}}}`. For the text itself, use {{% raw %}}…{{% endraw %}}."
            return Problem("bare-path", f"`{found[0]}` is taken as plain text here", *found.span(), fix)
    return None
