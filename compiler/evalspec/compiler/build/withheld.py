"""The columns that hold a row's answer. An agent that is handed the whole row does not get those."""

import re

from evalspec.compiler.build.steps import default_columns
from evalspec.compiler.checks.languages import fields_read, reads
from evalspec.compiler.source.nodes import Node
from evalspec.language.expr import Type
from evalspec.language.expr.types import Record

_ANSWER = re.compile(r"expected([_ -].*)?|reference", re.IGNORECASE)


def withheld_columns(root: Node, row_type: Type, *, has_row_checks: bool) -> tuple[str, ...]:
    if True not in default_columns(root["target"]).values():
        return ()
    is_known = isinstance(row_type, Record) and not row_type.open
    # The columns of a dataset on orq are not known yet, but its rows have this one.
    columns = {*getattr(row_type, "fields", ()), *(() if is_known else ["expected_output"])}
    read = set(columns) if has_row_checks else set()
    for scorer in root.section("scorers").values():
        read.update(fields_read(scorer, "row"), columns if ("row",) in reads(scorer) else ())
        for names in default_columns(scorer).values():
            read.update(columns if names is True else columns.intersection(names))
    return tuple(sorted(filter(_ANSWER.fullmatch, read)))
