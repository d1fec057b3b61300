"""The manual's suites, commands and links work as written."""

import re
import runpy
import shlex
import shutil

import pytest

from evalspec.compiler import compile_suite
from support.project import CACHES, REPOSITORY

PAGES = [
    REPOSITORY / "README.md",
    *sorted(REPOSITORY.glob("docs/*.md")),
    *sorted(REPOSITORY.glob("specs/**/README.md")),
]
FENCE = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def blocks(page):
    return FENCE.findall(page.read_text(encoding="utf-8"))


def name(page):
    return page.relative_to(REPOSITORY).as_posix()


@pytest.fixture
def checkout(project):
    shutil.copytree(REPOSITORY / "specs", project.folder / "specs", ignore=CACHES)
    return project


def follow(project, page):
    """Saves each block that has a file name, and runs each command. Its comment may name an exit code."""
    commands = 0
    for language, title, text in blocks(page):
        if title:
            project.write(title, text)
        for line in text.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            result = project.evalspec(*arguments)
            expected = re.search(r"# exit (\d)", line)
            assert (program, result.code) == ("evalspec", int(expected[1]) if expected else 0), (
                line,
                result.text,
            )
            commands += 1
    assert commands


@pytest.mark.parametrize(
    "page", ["README.md", "specs/README.md", "specs/refund/README.md", "specs/mixed-checks/README.md"]
)
def test_a_reader_can_follow(checkout, page):
    follow(checkout, REPOSITORY / page)


def test_a_suite_without_its_public_data_says_where_to_get_it(checkout):
    result = checkout.evalspec("validate")
    assert result.stdout.count("error[missing-file]") == result.stdout.count("specs/README.md") == 3


@pytest.mark.parametrize("page", ["guide.md", "promptfoo.md"])
def test_a_guide_works_in_an_empty_folder(project, page):
    follow(project, REPOSITORY / "docs" / page)


@pytest.mark.parametrize(
    "topic",
    ["suites", "datasets", "targets", "scorers", "expressions", "thresholds", "row-checks", "javascript"],
)
def test_the_examples_of_a_topic_work_in_an_empty_folder(project, topic):
    if topic == "javascript" and shutil.which("node") is None:
        pytest.skip("Node is not installed")
    follow(project, REPOSITORY / f"docs/{topic}.md")


@pytest.mark.parametrize("page", ["running.md", "statistics.md", "scaling.md", "settling.md", "variants.md"])
def test_the_commands_for_running(checkout, page):
    checkout.write("suite.yaml", "evalspec: 1\nextends: specs/refund/suite.yaml")
    follow(checkout, REPOSITORY / "docs" / page)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(text, id=name(page))
        for page in PAGES
        for language, title, text in blocks(page)
        if language == "yaml" and not title and text.startswith("evalspec: 1")
    ],
)
def test_whole_suites_compile_and_offline_ones_pass(project, text):
    shutil.copytree(REPOSITORY / "specs/refund", project.folder, dirs_exist_ok=True, ignore=CACHES)
    plan = compile_suite(project.write("documented.yaml", text))
    if not any(step.calls for step in plan.steps):
        assert project.run(suite="documented.yaml").code == 0


def test_the_python_example(checkout):
    (source,) = [
        text for language, _, text in blocks(REPOSITORY / "docs/python-api.md") if language == "python"
    ]
    runpy.run_path(checkout.write("example.py", source))["test_the_agent_is_fit_to_ship"]()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_generated_files_are_up_to_date():
    for path, content in runpy.run_path(str(REPOSITORY / "docs/generate.py"))["derived_files"]().items():
        assert path.read_text(encoding="utf-8") == content, "run `python docs/generate.py`"
