"""Runs a coroutine from synchronous code."""

from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def run_in_loop(work: Coroutine[Any, Any, T]) -> T:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    # In a notebook or an async test, this thread's loop is taken.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
