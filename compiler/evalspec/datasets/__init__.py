"""Dataset files in, rows out."""

from evalspec.datasets.model import DatasetError, Row
from evalspec.datasets.reader import RowReader

__all__ = ["DatasetError", "Row", "RowReader"]
