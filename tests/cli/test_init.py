import pytest

from evalspec.compiler import find_suites
from support.project import REPOSITORY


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


@pytest.mark.parametrize(
    ("content", "target", "expected"),
    [
        (
            "Ticket ID;Customer Question;Expected Answer\nT1;Hi;Hello\n",
            """question: '{{ row["Customer Question"] }}'""",
            """'{{ row["Expected Answer"] }}'""",
        ),
        ("No.,Text\n1,Where is it?\n", 'question: "{{ row.Text }}"', "words that"),
        ("question,answer\nCapital?,Paris\n", 'question: "{{ row.question }}"', '"{{ row.answer }}"'),
        ("question,answer,ground_truth\na,b,c\n", "answer: row.answer", '"{{ row.ground_truth }}"'),
    ],
)
def test_columns_get_their_likely_parts(project, content, target, expected):
    project.write("cases.csv", content)
    project.evalspec("init", "--dataset", "cases.csv")
    suite = (project.folder / "suite.yaml").read_text()
    assert target in suite
    assert f"#   expected: {expected}" in suite


def test_a_file_that_needs_an_option_says_how_to_go_on(project):
    project.write("cases.csv", "question\ncafé?\n".encode("cp1252"))
    result = project.evalspec("init", "--dataset", "cases.csv")
    assert (result.code, "`encoding`" in result.stderr, "without --dataset" in result.stderr) == (
        2,
        True,
        True,
    )


def test_the_template_is_not_taken_for_a_suite():
    assert find_suites(REPOSITORY / "runtime") == []


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", "question,response\na,x\nb, \nc,y\n", "answers: 0.66  # Only 2 of 3"),
        ("a.jsonl", '{"q": "a"}\n{"q": "b", "output": null}\n{"q": "c", "output": "x"}', "answers: 0.33 "),
        ("a.csv", "question,response\na,\nb,\n", "type: python"),
        ("a.jsonl", '{"question": "a"}\n' * 1500 + '{"other": "b"}', "type: python"),
    ],
    ids=["blank", "missing", "none yet", "late gap"],
)
def test_blank_cells_do_not_turn_the_starter_red(project, name, content, line):
    project.write(name, content)
    project.evalspec("init", "--dataset", name)
    assert line in (project.folder / "suite.yaml").read_text()
    assert project.run().code == 0
