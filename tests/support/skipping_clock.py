"""An event loop whose clock skips the time in which it would sleep, so that minutes take milliseconds."""

import asyncio
import selectors


class _SkippingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        # Data on loopback is there at once as a rule. Before a long skip, the exception gets its chance.
        ready = super().select(None if timeout is None else 0.02 if timeout > 3 else 0)
        if not ready and timeout:
            self.now += timeout
        return ready


def run_skipping(work):
    """Both the client and the server must live on this loop."""

    def new_loop():
        selector = _SkippingSelector()
        loop = asyncio.SelectorEventLoop(selector)
        loop.time = lambda: selector.now
        return loop

    with asyncio.Runner(loop_factory=new_loop) as runner:
        return runner.run(work)
