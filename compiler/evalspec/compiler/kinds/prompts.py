"""A rule of the kinds that send a prompt."""

import re
from collections.abc import Iterator

from evalspec.compiler.kinds.base import Mistake
from evalspec.compiler.source.nodes import Node

_FILE_NAME = re.compile(r"\S+\.(md|txt|j2|jinja2?|prompt)")


def file_name_as_prompt(block: Node, option: str) -> Iterator[Mistake]:
    text = block.get(option)
    if isinstance(text, str) and _FILE_NAME.fullmatch(text):
        message = f"`{option}` is the name of a file, and would be sent as it is"
        yield Mistake(block[option], "bare-path", message, f"write `{option}: {{file: NAME}}`")
