from support.git import commit, git

CHECK = """
from pathlib import Path

def ok(row, output):
    waivers = Path("waivers.txt")
    return output.answer == "good" or (waivers.exists() and row["id"] in waivers.read_text())
"""


def test_a_new_file_that_a_scorer_names_needs_review_once_git_tracks_it(project):
    project.write("checks.py", CHECK)
    project.suite([{"id": "a", "answer": "bad"}], {"ok": {"type": "python", "function": "checks.py:ok"}})
    commit(project.folder)
    project.write("waivers.txt", "a")
    assert project.evalspec("diff", "--base", "main").code == 0
    git(project.folder, "add", "waivers.txt")
    result = project.evalspec("diff", "--base", "main")
    assert result.code == 1
    assert "ok: a file that its code names was added" in result.text
    commit(project.folder)
    assert project.evalspec("diff", "--base", "main").code == 0
