import pytest


def test_the_starter_passes_and_can_fail(project):
    assert project.evalspec("init").code == 0
    assert project.run().code == 0
    agent = project.folder / "agent.py"
    agent.write_text(agent.read_text().replace("30 days", "a month"))
    assert project.run().code == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tickets.csv", "ID;Customer message: first;Expected\n1;Hello;Hi\n"),
        ("my runs.jsonl", '{"prompt": "Hello", "Response": "Hi"}\n'),
        ("data/1.10.yaml", "- {class: a, 'it''s \"x\"': b}\n"),
        ("odd.json", '[{"it\'s \\"x\\" }}": 7}]'),
    ],
)
def test_a_suite_from_ones_own_dataset_passes(project, name, content):
    project.write(name, content)
    assert project.evalspec("init", "evals", "--dataset", name).code == 0
    result = project.run(suite="evals/suite.yaml")
    assert (result.code, len(result.report["rows"])) == (0, 1), result.text


def test_nothing_is_overwritten(project):
    agent = project.write("agent.py", "mine")
    result = project.evalspec("init")
    assert (result.code, agent.read_text(), list(project.folder.iterdir())) == (2, "mine", [agent])
