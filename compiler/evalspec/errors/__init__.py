"""The exceptions that cross package boundaries. Each message names the place, the cause and the remedy."""


class EvalspecError(Exception):
    """Something that the user can mend. The command line prints it without a traceback and exits 2."""


class FatalError(EvalspecError):
    """No further row can succeed (a bad key, a spent quota, a dead host), so the run stops."""


class RowError(EvalspecError):
    """One target call or one score has no verdict, through a fault of the suite, its data or a service."""


class NotProducedError(EvalspecError):
    """A scorer read something that the agent did not produce. The row fails it, whatever negates it."""
