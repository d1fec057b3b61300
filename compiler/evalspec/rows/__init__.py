"""Dataset files in, rows out."""

from evalspec.rows.model import DatasetError, Row
from evalspec.rows.reader import RowReader

__all__ = ["DatasetError", "Row", "RowReader"]
