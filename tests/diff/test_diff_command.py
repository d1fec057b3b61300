import json
import shutil

from support.gated_repository import swap

LOWER = swap("min: 0.9,", "min: 0.85,")


def test_two_files_as_text(repository):
    shutil.copy("suite.yaml", "old.yaml")
    LOWER()
    result = repository.evalspec("diff", "old.yaml", "suite.yaml")
    assert result.code == 1
    assert result.stdout.splitlines() == [
        "── support · suite.yaml ──",
        "weaker       : right: min 0.90 → 0.85 (suite.yaml:20)",
        "                 lets 4 of 30 rows fail instead of 3",
        "                 reason: Customers leave.",
        "",
        "1 weaker since old.yaml: the gate is easier to pass (exit 1)",
    ]
    assert repository.evalspec("diff", "suite.yaml", "old.yaml").code == 0
    assert repository.evalspec("diff", "suite.yaml").code == 2


def test_fail_on(repository):
    def code(level):
        return repository.evalspec("diff", "suite.yaml", "--base", "main", "--fail-on", level).code

    swap("version: a", "version: b")()
    assert (code("any"), code("review")) == (1, 0)
    swap("model: big", "model: small")()
    assert (code("review"), code("weaker")) == (1, 0)
    LOWER()
    assert (code("weaker"), code("never")) == (1, 0)


def test_row_text_stays_text_and_keys_stay_hidden(repository):
    swap("answer 7", "<b>|@all\\n::error::x\\u001b[2J", "data/rows.jsonl")()
    swap("first-secret", "second-secret", "served.yaml")()
    shown = {
        name: repository.evalspec("diff", "--base", "main", "--format", name).stdout
        for name in ("text", "json", "markdown", "github")
    }
    for text in shown.values():
        assert "headers.Authorization" in text
        assert not any(each in text for each in ("\x1b", "\n::error::x", "-secret"))
    assert "&lt;b&gt;\\|@\u200ball" in shown["markdown"]
    assert "::error file=data/rows.jsonl,line=8,title=evalspec diff%3A needs review::" in shown["github"]
    found = json.loads(shown["json"])
    assert (found["failed"], found["counts"]) == (
        True,
        {"weaker": 0, "review": 1, "stricter": 0, "neutral": 1},
    )
