"""Damaged files give rows or a DatasetError, and whatever the standard writers write is read back."""

import csv
import io
import json
import random
import zipfile

import pytest
from openpyxl import Workbook

from evalspec.datasets import DatasetError

ROUNDS = 400
ROWS = [{"id": "a", "n": 1.5, "l": ["x"], "inputs": {"q": "é"}}, {"id": 2, "n": "3", "l": "y,z", "b": "no"}]
SAMPLES = {
    "a.jsonl": "\n".join(map(json.dumps, ROWS)),
    "a.json": json.dumps({"rows": ROWS}, indent=1),
    "a.csv": 'Title\n\nid,n,l,b\na,1.5,"[""x""]",yes\nb,2,"y,\nz",\n',
    "a.tsv": "id\tn\tl\na\t1\tx\nb\t2\ty\n",
    "a.yaml": "- &r {id: a, n: 1.5, l: [x]}\n- <<: *r\n  id: b\n  q: |\n    text\n",
}
PIECES = [
    *(bytes([byte]) for byte in b"\"',;:\t\n\r{}[]&*!|>#%-?\\ \x00\xff"),
    *(
        b"\xef\xbb\xbf",
        b"\xe2\x80\xa8",
        b"NaN",
        b"1e999",
        b"9" * 5000,
        b"\\ud800",
        b"null",
        b"---\n",
        b"sep=",
        b"!!int ",
        b"!%ff ",
    ),
]


def damage(data, generator):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(data) + 1)
        piece = generator.choice([*PIECES, b"", data[generator.randrange(len(data) + 1) :][:20]])
        data = data[:start] + piece + data[start + generator.choice([0, 0, 1, 5, 500]) :]
    return data


def is_read(files, name, content):
    reader = files.reader(name, content, columns={"n": "number", "l": "list", "b": "boolean"})
    try:
        rows = list(reader)
    except DatasetError as error:
        assert error.file == name and error.message
        return False
    assert len({row.id for row in rows}) == len(rows) == reader.count
    json.dumps([row.values for row in rows], allow_nan=False, ensure_ascii=False).encode()
    return True


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_text(files, name):
    generator = random.Random(name)
    outcomes = {is_read(files, name, damage(SAMPLES[name].encode(), generator)) for _ in range(ROUNDS)}
    assert outcomes == {True, False}


def test_damaged_workbooks(files):
    generator, book, outcomes = random.Random(1), Workbook(), set()
    for row in (["id", "n", "b"], ["a", 1.5, True], ["b", 2, False]):
        book.active.append(row)
    book.save(original := io.BytesIO())
    with zipfile.ZipFile(original) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(ROUNDS // 4):
        victim = generator.choice(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"])
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, damage(data, generator) if name == victim else data)
        outcomes.add(is_read(files, "a.xlsx", content.getvalue()))
    assert outcomes == {True, False}


@pytest.mark.parametrize("reads", [("q",), ()])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_any_cells_survive_a_round_trip(files, delimiter, reads):
    generator = random.Random(delimiter)
    for _ in range(ROUNDS // 4):
        names = ["q", "a", "b"][: generator.randint(2, 3)]
        rows = [
            {
                name: "".join(generator.choices(',;\t|"\n xé', k=generator.randint(0, 6))) + "."
                for name in names
            }
            for _ in range(generator.randint(1, 4))
        ]
        writer = csv.DictWriter(text := io.StringIO(), names, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
        assert files.values("a.csv", text.getvalue(), reads=reads) == rows
