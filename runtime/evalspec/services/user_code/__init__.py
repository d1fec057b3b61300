"""Runs the suite's own Python so that nothing it does can hang the run or choose its exit code."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.services.user_code.coroutines import Coroutines
from evalspec.services.user_code.imports import Importer
from evalspec.services.user_code.threads import HangError, Threads


class UserCode:
    def __init__(self, folder: Path, python_path: Sequence[str], timeout: float) -> None:
        self._importer = Importer(folder, python_path)
        self._threads = Threads(timeout)
        self._coroutines = Coroutines(timeout)

    def load(self, reference: str) -> "UserFunction":
        try:
            function = self._importer.find(reference)
        except (Exception, SystemExit) as error:
            remedy = (
                "Install evalspec where that package is installed, or add its folder to `python_path`."
                if isinstance(error, ModuleNotFoundError)
                else "Mend the module so that it can be imported."
            )
            raise FatalError(f"cannot load {reference}: {_describe(error)}. {remedy}") from error
        if not callable(function):
            raise FatalError(f"{reference} is not a function. Name something that can be called.")
        return UserFunction(reference, function, self._threads, self._coroutines)

    def close(self) -> None:
        self._threads.close()
        self._coroutines.close()
        self._importer.close()


class UserFunction:
    def __init__(
        self, reference: str, function: Callable[..., Any], threads: Threads, coroutines: Coroutines
    ) -> None:
        self._reference = reference
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        self._threads = threads
        self._coroutines = coroutines

    async def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # Copies, so that code which changes its arguments cannot change what scorers or reports see.
        args, kwargs = _plain((args, kwargs))
        call = partial(self._function, *args, **kwargs)
        try:
            value, error = await (self._coroutines if self._is_async else self._threads).run(call)
            if hasattr(value, "__await__"):
                value, error = await self._coroutines.run(partial(lambda pending: pending, value))
        except HangError as hang:
            raise RowError(f"{self._reference} {hang}") from None
        if error is not None:
            raise RowError(f"{self._reference} raised {_describe(error)}")
        try:
            return _plain(value)
        except (TypeError, ValueError, RecursionError) as cause:
            raise RowError(
                f"{self._reference} returned something that JSON cannot hold ({cause}). "
                "Return text, numbers, lists and dicts."
            ) from None


def _convert(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    for base in (str, float, int):
        if isinstance(value, base):
            return base(value)
    raise TypeError(f"an object of type {type(value).__name__}")


_encode = msgspec.json.Encoder(enc_hook=_convert, decimal_format="number").encode


def _plain(value: Any) -> Any:
    return msgspec.json.decode(_encode(value))


def _describe(error: BaseException) -> str:
    """The exception, and the last line that it passed in the user's own code."""
    text = traceback.format_exception_only(error)[-1].strip()
    places = [
        f"{Path(file).name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not (file := frame.f_code.co_filename).startswith(("<", *_NOT_THE_USERS))
        and "-packages" not in file
    ]
    return f"{text} (at {places[-1]})" if places else text


_NOT_THE_USERS = (str(Path(__file__).parent), str(Path(inspect.__file__).parent))
