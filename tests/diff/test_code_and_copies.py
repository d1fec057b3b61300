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
    assert [message for message, _ in doubts()] == ([] if is_harmless else ["code edited"])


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
