import gzip
import sys
from io import BytesIO

import pytest
from arro3.core import Array, DataType, Table, fixed_size_list_array
from arro3.io import write_parquet

from support.git import commit


def parquet(**columns):
    write_parquet(Table.from_pydict(columns), content := BytesIO())
    return content.getvalue()


def texts(*values):
    return Array(list(values), DataType.string())


def test_typed_columns_become_json_values(files):
    content = parquet(
        id=Array([7], DataType.int64()),
        ok=Array([True], DataType.bool()),
        blank=texts(None),
        tags=fixed_size_list_array(texts("a", "b"), 2),
        day=Array([19724], DataType.int32()).cast(DataType.date32()),
        old_text=Array(["é".encode()], DataType.binary()),
        image=Array([b"\xff"], DataType.binary()),
        cost=Array([float("nan")], DataType.float64()),
    )
    expected = {"id": 7, "ok": True, "blank": None, "tags": ["a", "b"], "day": "2024-01-02", "old_text": "é"}
    assert files.values("a.parquet", content) == [expected | {"image": None, "cost": None}]
    assert "a.parquet:1: the column `image` holds bytes" in files.error("a.parquet", reads=("image",))
    assert "a.parquet:1: the column `cost` holds NaN" in files.error("a.parquet", reads=("cost",))


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gz"])
def test_init_run_and_diff(project, name):
    def write(last):
        content = parquet(id=texts(*map(str, range(1500))), output=texts(*["Hi"] * 1499, last))
        project.write(name, gzip.compress(content) if name.endswith(".gz") else content)

    write("Hi")
    assert project.evalspec("init", "--dataset", name).code == 0
    commit(project.folder)
    write(" ")
    assert project.run().statuses("answers") == ["passed"] * 1499 + ["failed"]
    assert f"1 row edited ({name}:1500)" in project.evalspec("diff", "--base", "main").text


def test_a_cut_file_is_refused(files):
    assert "cannot read the Parquet file" in files.error("a.parquet", parquet(a=texts("x"))[:-20])


def test_without_the_extra_the_message_names_it(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "arro3.io", None)
    assert "its `parquet` extra" in files.error("a.parquet", parquet(a=texts("x")))
