"""The ways in which a request fails."""

from evalspec.errors import RowError


class HttpError(RowError):
    """A reply whose status is not 2xx."""

    def __init__(self, message: str, status: int, body: bytes) -> None:
        super().__init__(message)
        self.status = status
        self.body = body


class BrokenReplyError(RowError):
    """No whole reply arrived. The message continues a sentence that starts with the host."""


class UnreachableError(BrokenReplyError):
    """No connection was made, so the request had no effect."""


def refused_certificate(error: Exception) -> str:
    reason = getattr(error, "verify_message", "not valid")
    return f"its certificate was refused: {reason}; for a private CA, set SSL_CERT_FILE"
