"""What a call notes about its requests, so that its latency leaves out queues and retries."""


class Timing:
    attempts = 0
    waited = 0.0
    """Seconds that are not the target's latency: queues, backoff and failed attempts."""

    def pay_again(self) -> None:
        """Comes before the repeat of a request that may have been billed. It raises to forbid the repeat."""
