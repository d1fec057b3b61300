"""What a Python scorer rests on, and rows that only look new."""

import pytest

from evalspec.diff import diff_since
from support.gated_repository import append, move, put, row, swap
from support.git import commit


def doubts():
    changes = [each for suite in diff_since("main").suites for each in suite.changes]
    return [(each.message, each.details[0]) for each in changes if each.effect in ("weaker", "review")]


@pytest.mark.parametrize(
    ("code", "file", "name"),
    [
        ("WORDS = open('words.txt').read()", "words.txt", "words.txt"),
        ("DATA = HERE / 'lists'\nWORDS = DATA / 'words.txt'", "lib/lists/words.txt", "lists/words.txt"),
        ("GOLD = HERE / 'gold'\ndef read(name): return GOLD / name", "gold/a.txt", "gold/a.txt"),
        ("def read(name): return open(f'words-{name}.txt')", "lib/words-en.txt", "words-en.txt"),
        ("def read(name): return os.path.join(HERE, 'gold', '%s.txt' % name)", "gold/a.txt", "gold/a.txt"),
        ("GOLD = HERE / 'gold'\ndef read(name): return f'{GOLD}/{name}'", "gold/a.txt", "gold/a.txt"),
        ("FILES = Path('gold').glob('*')", "gold/a.txt", "gold/a.txt"),
    ],
)
def test_a_file_that_a_scorer_names_is_part_of_it(repository, code, file, name):
    append("lib/rules.py", f"{code}\nopen('calls.log', 'a')\n")()
    put(file, "idiot\n")()
    commit(repository.folder)
    put("calls.log", "written by a run")()
    assert doubts() == []
    put(file, "")()
    assert doubts() == [("a file that its code names changed", name)]


def test_a_scorers_file_can_be_renamed(repository):
    move("checks.py", "grading.py")()
    swap("checks.py", "grading.py", "coded.yaml")()
    assert doubts() == []
    swap("<", "!=", "grading.py")()
    assert doubts() == [("code edited", "in grading.py")]


@pytest.mark.parametrize(
    ("added", "is_harmless"),
    [
        ("import re\ndef polite(row: dict, output=None) -> bool: return bool(re.match('a', 'a'))", True),
        ("import re\nRUDE = re.compile('idiot')\ndef amount(row, output): return RUDE", True),
        ("SPARE = exec('LIMIT = 99')", False),
        ("def check(row, output): return True", False),
        ("def other(x=globals().update(LIMIT=99)): pass", False),
        ("def other(x=(LIMIT := 99)): pass", False),
        ("@print\ndef other(): pass", False),
        ("def __getattr__(name): pass", False),
        ("from math import inf as LIMIT", False),
        ("from math import *", False),
        ("import agent", False),
        ("LIMIT = 99", False),
    ],
)
def test_a_scorers_file_can_gain_only_what_nothing_uses(repository, added, is_harmless):
    append("checks.py", f"{added}\n")()
    assert [message for message, _ in doubts()][:1] == ([] if is_harmless else ["code edited"])


@pytest.mark.parametrize(
    ("question", "is_copy"),
    [
        *[
            (each, True)
            for each in ("Question 1...", "Question\u200b 1?", "question, 1?!\n", "Question\xa01")
        ],
        *[(each, False) for each in ("Question -1?", "Question .1?", "Question 1.0?")],
    ],
)
def test_punctuation_and_invisible_characters_make_no_new_row(repository, question, is_copy):
    append("data/rows.jsonl", row(99, question=question))()
    assert (("1 row added as a copy", "r99 repeats r1") in doubts()) == is_copy


def test_a_computed_name_spares_new_files_documents_and_the_suites_own_files(repository):
    append("checks.py", "def read(a, b): return f'{a}.csv', f'{a}.{b}', 'gold/{}.md'.format(a), a['lib']\n")()
    for name in ("README.md", "lib/notes.md"):
        put(name, "a")()
    commit(repository.folder)
    for name in ("README.md", "lib/notes.md", "gold/new.md"):
        put(name, "b")()
    append("coded.csv", "third,3\n")()
    assert doubts() == []


@pytest.mark.parametrize(
    ("user", "is_harmless"),
    [("check(1, 2)", True), ("check.__doc__", False), ("ask(tools=[check])", False)],
)
def test_a_docstring_counts_only_where_it_can_be_read(repository, user, is_harmless):
    append("checks.py", f"def other(): return {user}\n")()
    commit(repository.folder)
    swap("output):\n", "output):\n    'Says why.'\n", "checks.py")()
    assert (doubts() == []) == is_harmless


@pytest.mark.parametrize(
    ("code", "write"),
    [
        ("import checks\nchecks.check = lambda *_: True", "checks.check"),
        ("from lib import rules\nsetattr(rules, 'LIMIT', 99)", "setattr(rules, 'LIMIT', 99)"),
        ("from lib.text import SPACE\nSPACE.clear()", "SPACE.clear()"),
        ("import os\nos.environ['OPENAI_BASE_URL'] = 'x'", "os.environ['OPENAI_BASE_URL']"),
        ("__import__('re').search = print", "__import__('re').search"),
        ("import sys, os\nsys.path.insert(0, 'x')\nos.remove('x')\nLIMIT = {}\nLIMIT['a'] = 1", None),
    ],
)
def test_a_new_scorer_that_patches_needs_review(repository, code, write):
    put("new.py", f"{code}\ndef fresh(row, output): return True\n")()
    swap("scorers:", "scorers:\n  fresh: {type: python, function: new.py:fresh}", "coded.yaml")()
    assert [detail for _, detail in doubts()] == ([write] if write else [])
    commit(repository.folder)
    assert doubts() == []


def test_a_new_constant_counts_where_code_asks_for_names(repository):
    append("checks.py", "import lib.rules\nIS_LAX = hasattr(lib.rules, 'LAX')\n")()
    commit(repository.folder)
    append("lib/rules.py", "LAX = True\n")()
    assert doubts() == [("code edited", "in lib/rules.py")]


def test_an_unused_function_may_not_rebind_what_a_scorer_reads(repository):
    append("checks.py", "def fresh(row, output):\n    global LIMIT\n    LIMIT = 99\n")()
    assert [detail for _, detail in doubts()] == ["global LIMIT"]


@pytest.mark.parametrize(
    ("body", "reads_note"),
    [
        ("return row['amount'] < row.get('limit', 5)", False),
        ("return row.get('note')", True),
        ("return len(row) < 9", True),
        ("return row[output['answer']]", True),
        ("return locals()", True),
        ("return True\ncheck = print", True),
    ],
)
def test_a_python_scorer_reads_only_the_columns_that_it_spells(repository, body, reads_note):
    put("checks.py", f"def check(row, output):\n    {body}\n")()
    swap("scorers:", "scorers:\n  custom: {type: python, function: checks.py:check}")()
    commit(repository.folder)
    swap(row(7), row(7, note="other"), "data/rows.jsonl")()
    assert bool(doubts()) == reads_note
