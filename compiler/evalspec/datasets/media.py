"""Images and PDFs, which travel through suites and rows as data URLs."""

from base64 import b64encode
from pathlib import Path

from evalspec.datasets.model import DatasetError

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".pdf": "application/pdf",
}
_LARGEST_MB = 32


def is_media(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_TYPES


def data_url(path: Path) -> str:
    try:
        size = path.stat().st_size
        if not 0 < size <= _LARGEST_MB * 2**20:
            raise DatasetError(
                f"the file is over {_LARGEST_MB} MB, which no model takes" if size else "the file is empty"
            )
        content = path.read_bytes()
    except OSError as error:
        raise DatasetError(f"the file cannot be read ({error.strerror})") from None
    return f"data:{MEDIA_TYPES[path.suffix.lower()]};base64,{b64encode(content).decode()}"
