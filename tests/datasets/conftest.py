import pytest

from evalspec.datasets import DatasetError, RowReader
from evalspec.plan.model import Dataset


class Files:
    """Writes one file, or several from a dict, and reads them as a dataset."""

    def __init__(self, folder):
        self.folder = folder

    def reader(self, name, content=None, **fields):
        files = name if isinstance(name, dict) else {name: content}
        for file, data in files.items():
            if data is not None:
                (self.folder / file).write_bytes(data if isinstance(data, bytes) else data.encode())
        return RowReader(Dataset(type="file", files=tuple(files), **fields), self.folder)

    def rows(self, *args, **fields):
        return list(self.reader(*args, **fields))

    def values(self, *args, **fields):
        return [row.values for row in self.reader(*args, **fields)]

    def ids(self, *args, **fields):
        return [row.id for row in self.reader(*args, **fields)]

    def error(self, *args, **fields):
        with pytest.raises(DatasetError) as caught:
            self.rows(*args, **fields)
        return str(caught.value)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
