"""Words for what went wrong in user code."""

import os
from types import FrameType

_NOT_THE_USERS = ("<", os.path.dirname(__file__) + os.sep, os.path.dirname(os.__file__) + os.sep)


class RefusalError(Exception):
    """The suite's code cannot be run as it stands. The message is for the user."""


def describe(error: BaseException) -> str:
    """The exception, and the last line that it passed in the user's own code."""
    import traceback

    # A SyntaxError's indented source comes before the exception's own line, and any notes after it.
    text = next(line for line in traceback.format_exception_only(error) if line[0] != " ").strip()
    return text + _last_place(list(traceback.walk_tb(error.__traceback__)))


def place_of(frame: FrameType | None) -> str:
    """` (at agent.py:3)` for where a running thread is in the user's own code, or nothing."""
    return _last_place([(each, each.f_lineno) for each in reversed(stack_of(frame))])


def stack_of(frame: FrameType | None) -> list[FrameType]:
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    return stack


def _last_place(stack: list[tuple[FrameType, int]]) -> str:
    for frame, line in reversed(stack):
        file = frame.f_code.co_filename
        if not file.startswith(_NOT_THE_USERS) and "-packages" not in file:
            return f" (at {os.path.basename(file)}:{line})"
    return ""
