import pytest

SUITE = """
    evalspec: 1
    dataset: {type: inline, rows: [{answer: hi}]}
    target: {type: recorded, answer: row.answer}
    scorers:
      same: {type: equals, expected: {file: prompt.md}}
    thresholds: {same: 1.0}
"""


@pytest.mark.parametrize(
    ("place", "allowed"),
    [
        ("repo/.git/config", False),
        ("repo/.env.local", False),
        (".docker/config.json", False),
        ("secrets/token", False),
        ("repo/.github/prompts/judge.md", True),
        ("other-repo/judge.md", True),
    ],
)
def test_a_link_cannot_bring_credentials_into_a_plan(project, place, allowed):
    project.write("repo/.git/HEAD", "")
    project.write("repo/evals/suite.yaml", SUITE)
    (project.folder / "repo/evals/prompt.md").symlink_to(project.write(place, "the content"))
    result = project.evalspec("plan", "repo/evals/suite.yaml", "--json")
    assert ("the content" in result.text, "private-file" in result.text) == (allowed, not allowed)
