"""Loads pyreqwest on a thread that never ends.

Its allocator belongs to the thread that imports it. Once that thread is gone, the next use is a segmentation
fault: on a second run in a notebook, say, or on a Dask worker.
"""

import sys
import threading
from contextlib import suppress
from importlib import import_module


def _load_and_stay(loaded: threading.Event) -> None:
    # The ordinary import that follows reports a failure.
    with suppress(Exception):
        import_module("pyreqwest")
    loaded.set()
    threading.Event().wait()


if "pyreqwest" not in sys.modules and threading.current_thread() is not threading.main_thread():
    _loaded = threading.Event()
    threading.Thread(target=_load_and_stay, args=(_loaded,), name="evalspec-http", daemon=True).start()
    _loaded.wait()
