"""Which two sides are compared, and what is left alone."""

import hashlib
from pathlib import Path

import pytest

from evalspec.diff import diff_since
from evalspec.errors import EvalspecError
from support.gated_repository import FILES, append, move, put, remove, swap
from support.git import commit, git

LOWER = swap("min: 0.9,", "min: 0.85,")


def told(diff):
    return [(each.effect, each.message) for suite in diff.suites for each in suite.changes]


def test_the_base_is_the_merge_base(repository):
    git(".", "branch", "topic")
    swap("kind: 0.85", "kind: 0.95")()
    commit(repository.folder)
    git(".", "switch", "topic")
    LOWER()
    commit(repository.folder)
    assert told(diff_since("main")) == [("weaker", "min 0.90 → 0.85")]


def test_nothing_is_written_and_nothing_of_the_repository_runs(repository):
    mark = f"touch {repository.folder}/ran"
    put(".gitattributes", "* filter=x diff=x\n")()
    for name in ("agent.py", "checks.py"):
        append(name, "open('ran', 'w')\n")()
    commit(repository.folder)
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "core.fsmonitor", "core.pager"):
        git(".", "config", key, mark)
    LOWER()

    def state():
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in Path().rglob("*")
        }

    before = state()
    assert diff_since("main").counts["weaker"] == 1
    assert state() == before


def test_paths_choose_the_suites(repository, monkeypatch):
    LOWER()
    remove("coded.yaml")()
    assert told(diff_since("main", ["recorded.yaml"])) == []
    assert told(diff_since("main", ["coded.yaml"])) == [("weaker", "removed")]
    assert [each.name for each in diff_since("main", ["shared/common.yaml"]).suites] == ["served"]
    assert [each.name for each in diff_since("main", ["judge.md"]).suites] == ["support"]
    monkeypatch.chdir("lib")
    assert told(diff_since("main", ["../suite.yaml"])) == [("weaker", "min 0.90 → 0.85")]


def test_a_named_suite_is_followed_through_a_move(repository):
    LOWER()
    move("suite.yaml", "gate.yaml")()
    assert ("weaker", "min 0.90 → 0.85") in told(diff_since("main", ["gate.yaml"]))


def test_set_holds_on_both_sides(repository):
    swap("limit: 200", "limit: 999, extra: 1")()
    assert told(diff_since("main", params={"limit": "50", "extra": "2"})) == []
    with pytest.raises(EvalspecError, match="`limt`, which no suite declares"):
        diff_since("main", params={"limt": "50"})


def test_an_invalid_suite_is_an_error_here_and_needs_review_in_the_base(repository):
    swap("min: 0.9,", "min: 90,")()
    with pytest.raises(EvalspecError, match="out-of-range"):
        diff_since("main")
    commit(repository.folder)
    swap("min: 90,", "min: 0.9,")()
    (change,) = diff_since("main", ["suite.yaml"]).suites[0].changes
    assert (change.effect, change.details[0].partition(" ")[0]) == ("review", "suite.yaml:20:")


@pytest.mark.parametrize(
    ("metric", "effect"), [("pass@2", "review"), ("highest", "review"), ("pass^2", "stricter")]
)
def test_more_repeats_help_some_metrics(repository, metric, effect):
    swap("pass^2", metric)()
    commit(repository.folder)
    swap("repeats: 3", "repeats: 9")()
    assert told(diff_since("main")) == [(effect, "repeats 3 → 9")]


def test_what_lives_elsewhere_is_named_as_not_checked(repository):
    swap("type: file, path: coded.csv, columns: {amount: number}", "type: orq, name: hard", "coded.yaml")()
    swap("scorers:", "scorers:\n  policy: {type: orq_evaluator, key: policy}", "coded.yaml")()
    commit(repository.folder)
    swap("name: hard", "name: easy", "coded.yaml")()
    diff = diff_since("main", ["coded.yaml"])
    assert told(diff) == [("review", "the remote dataset changed")]
    assert diff.suites[0].not_checked == [
        "the dataset's rows, which live on orq.ai",
        "the judge of policy, which lives on orq.ai",
        "installed packages, and files with computed names, that the code of custom uses",
    ]


def test_an_unchanged_lfs_file_is_no_change(repository):
    digest = hashlib.sha256(FILES["coded.csv"].encode()).hexdigest()
    put("coded.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 29\n")()
    commit(repository.folder)
    put("coded.csv", FILES["coded.csv"])()
    assert told(diff_since("main")) == []
    swap("first,1\n", "", "coded.csv")()
    assert diff_since("main").counts["review"] == 1


def test_an_absolute_path_never_lets_the_working_tree_stand_for_the_base(repository):
    swap("coded.csv", str(repository.folder / "coded.csv"), "coded.yaml")()
    commit(repository.folder)
    swap("first,1\n", "", "coded.csv")()
    assert diff_since("main").counts["review"] == 1


def test_git_trouble_names_the_remedy(repository, tmp_path_factory, monkeypatch):
    for ref in ("nope", "--output=made"):
        with pytest.raises(EvalspecError, match="git knows no commit"):
            diff_since(ref)
    with pytest.raises(EvalspecError, match="neither the working tree nor the base"):
        diff_since("main", ["nope.yaml"])
    git(".", "branch", "old")
    commit(repository.folder)
    monkeypatch.chdir(tmp_path_factory.mktemp("clone"))
    with pytest.raises(EvalspecError, match="needs a git repository"):
        diff_since("main")
    git(".", "clone", "--depth=1", "--no-single-branch", repository.folder.as_uri(), ".")
    with pytest.raises(EvalspecError, match=r"shallow.*fetch-depth: 0"):
        diff_since("origin/old")


def test_a_committed_env_file_needs_review_and_is_never_shown(repository):
    def flagged():
        diff = diff_since("main")
        assert "hush" not in repr(diff)
        return {suite.name: each.message.split()[-1] for suite in diff.suites for each in suite.changes}

    put(".env", "OPENAI_BASE_URL=http://127.0.0.1:9/hush\n")()
    assert flagged() == {}
    git(".", "add", "--force", ".env")
    assert flagged() == {"support": "added", "coded": "added"}
    commit(repository.folder)
    assert flagged() == {}
    swap(":9", ":7", ".env")()
    assert flagged() == {"support": "edited", "coded": "edited"}
    remove(".env")()
    assert flagged() == {"support": "removed", "coded": "removed"}


def test_an_untouched_suite_whose_data_this_clone_lacks_is_not_checked(repository):
    swap("coded.csv", "../absent/coded.csv", "coded.yaml")()
    with pytest.raises(EvalspecError, match="missing-file"):
        diff_since("main")
    commit(repository.folder)
    LOWER()
    diff = diff_since("main")
    assert told(diff) == [("weaker", "min 0.90 → 0.85")]
    assert "absent/coded.csv" in diff.suites[0].not_checked[0]
    swap("0.9", "0.5", "coded.yaml")()
    with pytest.raises(EvalspecError, match="missing-file"):
        diff_since("main")


@pytest.mark.parametrize(
    "edits",
    [{"row.label": "(row.label)"}, {"same:": "alike:", "quiet:": "calm:"}],
    ids=["labels respelt", "every scorer renamed"],
)
def test_what_loses_the_baseline_of_a_max_drop_needs_review(repository, edits):
    was, now = ("kappa", "kappa, max_drop: 0.1") if len(edits) == 1 else ("0.7", "{min: 0.7, max_drop: 0.1}")
    swap(was, now, "recorded.yaml")()
    commit(repository.folder)
    for old, new in edits.items():
        put("recorded.yaml", Path("recorded.yaml").read_text().replace(old, new))()
    assert diff_since("main").has(["review"])
