"""Runs the suite's own Python so that nothing it does can hang the run or choose its exit code."""

from __future__ import annotations

import inspect
import traceback
import types
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec

from evalspec.errors import FatalError, RowError
from evalspec.services.user_code.hangs import HangError, Outcome
from evalspec.services.user_code.imports import Importer

if TYPE_CHECKING:
    from evalspec.services.user_code.coroutines import Coroutines
    from evalspec.services.user_code.threads import Threads


class UserCode:
    def __init__(self, folder: Path, python_path: Sequence[str], timeout: float) -> None:
        self._importer = Importer(folder, python_path)
        self.timeout = timeout
        self.yields_calls = False
        """There is no event loop: whoever drives the coroutine makes each call that it yields."""

    def load(self, reference: str) -> UserFunction:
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
        return UserFunction(reference, function, self)

    @cached_property
    def threads(self) -> Threads:
        from evalspec.services.user_code.threads import Threads

        return Threads(self.timeout)

    @cached_property
    def coroutines(self) -> Coroutines:
        from evalspec.services.user_code.coroutines import Coroutines

        return Coroutines(self.timeout)

    def close(self) -> None:
        for started in vars(self).keys() & {"threads", "coroutines"}:
            getattr(self, started).close()
        self._importer.close()


class UserFunction:
    def __init__(self, reference: str, function: Callable[..., Any], code: UserCode) -> None:
        self._reference = reference
        self._function = function
        self._code = code
        self._is_async = inspect.iscoroutinefunction(function)

    async def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        code = self._code
        # Copies, so that code which changes its arguments cannot change what scorers or reports see.
        args, kwargs = _decode(_encode((args, kwargs)))
        call = partial(self._function, *args, **kwargs)
        if self._is_async:
            value, error = await self._run_async(call)
        else:
            value, error = await (_yielded(call) if code.yields_calls else code.threads.run(call))
            # A decorator can hide that a function is async.
            if type(value) is not bool and hasattr(value, "__await__"):
                value, error = await self._run_async(lambda: value)
        if type(value) is bool:
            return value
        if isinstance(error, HangError):
            raise RowError(f"{self._reference} {error}")
        if error is not None:
            raise RowError(f"{self._reference} raised {_describe(error)}")
        try:
            return _decode(_encode(value))
        except (TypeError, ValueError, RecursionError) as cause:
            raise RowError(
                f"{self._reference} returned something that JSON cannot hold ({cause}). "
                "Return text, numbers, lists and dicts."
            ) from None

    async def _run_async(self, call: Callable[[], Any]) -> Outcome:
        code = self._code
        if not code.yields_calls:
            return await code.coroutines.run(call)
        task, error = await _yielded(partial(code.coroutines.begin, call))
        if error is not None:
            return None, error
        if task is None:
            return await code.coroutines.run(call)
        if task.done():
            return cast(Outcome, task.result())
        if code.yields_calls:
            await _yielded(None)
        outcome, error = await code.coroutines.run(lambda: task)
        return outcome or (None, error)


@types.coroutine
def _yielded(call: Callable[[], Any] | None) -> Generator[Any, Any, Outcome]:
    """The driver sends the call's outcome or, on giving way to an event loop, the way to wait for it there.

    Yielding None asks it to give way.
    """
    reply = yield call
    if type(reply) is not tuple:
        yield
        reply = yield from reply()
    return cast(Outcome, reply)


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
_decode = msgspec.json.Decoder().decode


def _describe(error: BaseException) -> str:
    """The exception, and the last line that it passed in the user's own code."""
    # A SyntaxError's indented source comes before the exception's own line, and any notes after it.
    text = next(line for line in traceback.format_exception_only(error) if line[0] != " ").strip()
    return text + place_in(traceback.walk_tb(error.__traceback__))


def place_in(stack: Iterable[tuple[types.FrameType, int]]) -> str:
    """` (at agent.py:3)` for the last frame in the user's own code, or nothing."""
    places = [
        f"{Path(file).name}:{line}"
        for frame, line in stack
        if not (file := frame.f_code.co_filename).startswith(("<", *_NOT_THE_USERS))
        and "-packages" not in file
    ]
    return f" (at {places[-1]})" if places else ""


_NOT_THE_USERS = (str(Path(__file__).parent), str(Path(inspect.__file__).parent))
