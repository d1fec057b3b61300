"""Symbolic links, and files outside the repository."""

import os
import shutil
from pathlib import Path

import pytest

from evalspec.diff import diff_since
from evalspec.errors import EvalspecError
from support.gated_repository import FILES, move, put, swap
from support.git import commit


def told():
    return [(each.effect, each.message) for suite in diff_since("main").suites for each in suite.changes]


@pytest.mark.parametrize(
    ("linked", "edit"),
    [
        ("coded.csv", swap("first,1\n", "", "coded.csv")),
        ("data", swap("answer 3", "x", "data/rows.jsonl")),
        ("data/rows-more.jsonl", swap("answer 27", "x", "data/rows-more.jsonl")),
        ("judge.md", swap("kind", "text", "judge.md")),
        ("lib", swap("5", "50", "lib/rules.py")),
        ("checks.py", swap("<", "!=", "checks.py")),
    ],
)
def test_a_link_within_the_repository_is_followed(repository, linked, edit):
    Path(".store").mkdir()
    move(linked, f".store/{Path(linked).name}")()
    Path(linked).symlink_to(os.path.relpath(f".store/{Path(linked).name}", Path(linked).parent))
    commit(repository.folder)
    assert told() == []
    edit()
    assert {message for effect, message in told() if effect == "review"} & {
        *("1 row removed, of 2", "1 row edited", "prompt edited", "code edited")
    }


def test_a_link_that_is_pointed_elsewhere_is_compared(repository):
    move("coded.csv", "real.csv")()
    Path("coded.csv").symlink_to("real.csv")
    assert told() == []
    commit(repository.folder)
    put("easy.csv", "text,amount\nfirst,1\n")()
    Path("coded.csv").unlink()
    Path("coded.csv").symlink_to("easy.csv")
    assert told() == [("review", "1 row removed, of 2")]


def test_an_absolute_link_never_lets_the_working_tree_stand_for_the_base(repository):
    move("coded.csv", "real.csv")()
    Path("coded.csv").symlink_to(repository.folder / "real.csv")
    commit(repository.folder)
    swap("first,1\n", "", "real.csv")()
    assert diff_since("main").counts["review"] == 1


@pytest.mark.parametrize("spelling", ["relative", "absolute", "glob", "link"])
def test_an_outside_dataset_is_not_checked_until_its_path_changes(repository, tmp_path_factory, spelling):
    outside = tmp_path_factory.mktemp("outside")
    for name in ("hard.csv", "easy.csv"):
        (outside / name).write_text(FILES["coded.csv"])
    Path("away").symlink_to(os.path.relpath(outside))
    folder = {"absolute": outside, "link": "away"}.get(spelling, os.path.relpath(outside))
    swap("coded.csv", f"{folder}/hard{'*' * (spelling == 'glob')}.csv", "coded.yaml")()
    assert told() == [("review", "reads other files outside the repository")]
    commit(repository.folder)
    assert told() == []
    (suite,) = diff_since("main", ["coded.yaml"]).suites
    assert suite.not_checked[0] == "what lies outside the repository: hard.csv"
    swap("/hard", "/easy", "coded.yaml")()
    swap("0.9", "0.5", "coded.yaml")()
    assert told() == [("weaker", "min 0.90 → 0.50"), ("review", "reads other files outside the repository")]
    assert sorted(os.listdir(outside)) == ["easy.csv", "hard.csv"]


@pytest.mark.parametrize("path", ["a\\0b", "a\\0b/*"])
def test_an_impossible_path_in_the_base_needs_review(repository, path):
    swap("coded.csv", f'"{path}"', "coded.yaml")()
    commit(repository.folder)
    put("coded.yaml", FILES["coded.yaml"])()
    assert [effect for effect, _ in told()] == ["review"]


def test_a_suite_outside_the_repository_is_refused(repository, tmp_path_factory):
    with pytest.raises(EvalspecError, match="outside the repository"):
        diff_since("main", [shutil.copy("recorded.yaml", tmp_path_factory.mktemp("outside"))])
