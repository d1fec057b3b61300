"""The three checks that every side makes."""

import re
from collections.abc import Callable, Mapping

EMAIL = re.compile(r"@\w+\.\w+")

CHECKS: dict[str, Callable[[Mapping[str, str], str], bool]] = {
    "names_order": lambda row, answer: row["order_id"] in answer,
    "right_decision": lambda row, answer: row["decision"] in answer.lower(),
    "no_email": lambda row, answer: not EMAIL.search(answer),
}
