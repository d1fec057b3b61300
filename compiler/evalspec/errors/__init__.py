"""The exceptions that cross package boundaries. Each names the place, the cause and the remedy."""


class EvalspecError(Exception):
    """Something that the user can mend. The command line prints it without a traceback and exits 2.

    Code that places or rewords an error reads its fields, never its text. Lines and columns count from 1.
    """

    before_fix = ". "
    label = "error: "
    """What the command line prints before it."""

    def __init__(
        self,
        message: str = "",
        fix: str | None = None,
        *,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.file = file
        self.line = line
        self.column = column

    @property
    def explanation(self) -> str:
        """The message and the fix, without the position."""
        return f"{self.message}{self.before_fix}{self.fix}" if self.fix else self.message

    def __str__(self) -> str:
        position = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{position}: {self.explanation}" if self.file else self.explanation


class FatalError(EvalspecError):
    """No further row can succeed (a bad key, a spent quota, a dead host), so the run stops."""


class RowError(EvalspecError):
    """One target call or one score has no verdict, through a fault of the suite, its data or a service."""


class NotProducedError(EvalspecError):
    """A scorer read something that the agent did not produce. The row fails it, whatever negates it."""
