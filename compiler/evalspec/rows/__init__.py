"""Dataset files in, rows out."""

from evalspec.rows.model import DatasetError, Row

__all__ = ["DatasetError", "Row"]
