"""What the name of a threshold's metric says."""


def is_percentile(metric: str) -> bool:
    return metric[0] == "p" and metric[1:].isdigit()


def draws(metric: str) -> int:
    """The K of `pass@K` or `pass^K`."""
    return int(metric[len("pass@") :])
