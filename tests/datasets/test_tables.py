import pytest

CLEAN = 'id,user_message,order\na,"Hi, café",007\nb,"two\nlines",8\n'
ROWS = [
    {"id": "a", "user_message": "Hi, café", "order": "007"},
    {"id": "b", "user_message": "two\nlines", "order": "8"},
]
READS = ("user_message", "order")
SEMICOLONS = 'id;user_message;order\na;Hi, café;007\nb;"two\nlines";8\n'
SAVED = {
    "clean": CLEAN,
    "excel utf-8": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=^\n" + SEMICOLONS.replace(";", "^"),
    "blank rows": "\n,,\n" + CLEAN.replace("007\n", "007\n\n , ,\n") + ",,\n\n",
    "title": "Refund cases\n\n" + CLEAN,
    "padded title": "Refund cases, March;;\n" + SEMICOLONS,
    "header case": CLEAN.replace("id,", " ID ,"),
    "trailing delimiter": 'id,user_message,order,\na,"Hi, café",007,\nb,"two\nlines",8,\n',
    "pandas index": ',id,user_message,order\n0,a,"Hi, café",007\n1,b,"two\nlines",8\n',
    "typed with spaces": 'id, user_message, order\na, "Hi, café", 007\nb,"two\nlines", 8\n',
    "joined exports": CLEAN.replace("007\n", "007\nid,user_message,order\n"),
}


@pytest.mark.parametrize("reads", [READS, ()])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(files, form, reads):
    assert files.values("rows.CSV", SAVED[form], reads=reads) == ROWS


@pytest.mark.parametrize("header", ["User Message", "USER-MESSAGE", " user_message\xa0", "userMessage"])
def test_headers_take_the_spelling_of_the_suite(files, header):
    rows = files.values("rows.csv", f"{header}, My Notes \nhi,x\n", reads=("user_message",))
    assert rows == [{"user_message": "hi", "My Notes": "x"}]


def test_an_exact_header_wins_over_a_similar_one(files):
    assert files.values("rows.csv", "Answer,answer\n1,2\n", reads=("answer",)) == [
        {"Answer": "1", "answer": "2"}
    ]


def test_the_id_column_is_found_in_the_spelling_that_the_suite_reads(files):
    assert files.ids("rows.csv", "ID,q\na,1\n", reads=("ID",)) == ["a"]


def test_a_title_is_found_by_the_columns_that_the_suite_reads(files):
    assert files.values("rows.csv", "Cases\nExported,today\n" + CLEAN, reads=READS) == ROWS


def test_a_cell_that_equals_a_column_name_is_no_header(files):
    assert len(files.rows("rows.csv", "q,kind\nfirst,id\nsecond,x\n")) == 2


def test_one_name_after_an_index_column_is_no_title(files):
    assert files.values("rows.csv", ",q\n0,a\n1,b\n") == [{"q": "a"}, {"q": "b"}]


def test_a_single_column_keeps_other_delimiters(files):
    assert files.values("rows.csv", "message\na; b\nc; d\n") == [{"message": "a; b"}, {"message": "c; d"}]


def test_rows_know_the_line_that_they_start_on(files):
    rows = files.rows("rows.csv", 'sep=,\nq,a\n"1\n2",x\n\n3,y\n')
    assert [(row.file, row.line) for row in rows] == [("rows.csv", 3), ("rows.csv", 6)]


def test_cells_are_kept_as_they_are(files):
    cells = {"big": "x" * 2_000_000, "code": " {# {{ 2*3 }} ${HOME} ", "inches": '5" nail'}
    assert files.values("rows.tsv", "\t".join(cells) + "\n" + "\t".join(cells.values())) == [cells]


def test_delimiter_and_encoding_options(files):
    content = "q:a\ncafé:1\n".encode("utf-16")
    options = {"delimiter": ":", "encoding": "utf-16"}
    assert files.values("rows.csv", content, options=options) == [{"q": "café", "a": "1"}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "q,a\n1,2\n1,2,3\n",
            "rows.csv:3: this row has 3 cells and the header on line 1 names 2; put quotes",
        ),
        ("q,a\nHi, you,\n", "rows.csv:2: this row has 3 cells"),
        ("q,a,\nHi, you,x\n", "rows.csv:2: this row has 3 cells"),
        ("message\nHi, you\nBye, you\n", "rows.csv:2: this row has 2 cells"),
        ("q,a\n1,2\n1\n", "rows.csv:3: this row has 1 cell and"),
        ('q,a\n1,"open\n2,3\n', "rows.csv:2: a quote that opens in this row is never closed"),
        ('q,a\n"Hi" she said,2\n', "rows.csv:2: a quoted cell in this row goes on after its closing quote"),
        ("q,a, q\n1,2,3\n", "rows.csv:1: columns 1 and 3 are both named 'q'"),
        ("id,q,n\na,x,1\nTotal,,1\n", "rows.csv:3: the last row looks like a total"),
        (
            b"q\nok\ncaf\xe9\n",
            "rows.csv:3: the file is not utf-8 text; save it as UTF-8, or set the dataset's `encoding`",
        ),
        ("q,a\n1,2\n".encode("utf-16-le"), "rows.csv:1: the header holds NUL characters"),
        (
            "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
            "rows.csv: this is a Git LFS pointer",
        ),
        (None, "rows.csv: cannot read the file (No such file or directory)"),
    ],
)
def test_a_broken_table_is_refused_with_its_place_and_cause(files, content, expected):
    assert files.error("rows.csv", content).startswith(expected)


@pytest.mark.parametrize(
    "options", [{"encoding": "klingon"}, {"encoding": "hex"}, {"delimiter": "::"}, {"delimiter": '"'}]
)
def test_a_bad_option_is_named(files, options):
    assert f"`{next(iter(options))}`" in files.error("rows.csv", CLEAN, options=options)


def test_a_header_of_invisible_characters_gives_no_rows(files):
    assert files.values("rows.csv", "\u200b\n") == []
