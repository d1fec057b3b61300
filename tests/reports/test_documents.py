import html
import random
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evalspec.reports.escape import markdown_text, xml_text
from evalspec.reports.formats import render
from evalspec.reports.junit import junit
from evalspec.reports.markdown import markdown

PIECES = [*"*_`[]()<>|\\&#!~-+=\n \x00\x1b\"'a1.", "@me", "http://x.io", "<b>", "&lt;", "]]>", "\uffff", "🙂"]


def noise(seed):
    return "".join(random.Random(seed).choices(PIECES, k=12))


def test_any_text_stays_text():
    parser = MarkdownIt().enable(["table", "strikethrough"])
    for seed in range(1000):
        _, inline, _ = parser.parse(markdown_text(noise(seed) + "x"))
        assert {token.type for token in inline.children} == {"text"}, noise(seed)
        assert not any(link in inline.content for link in ("@me", "://", "#1"))
        assert len(ElementTree.fromstring('<a b="{0}">{0}</a>'.format(xml_text(noise(seed))))) == 0


def test_markdown_fits_a_comment_and_counts_what_it_leaves_out(report_of):
    rows = [{"answer": "中<" * 300, "team": f"{n}" + "<" * 250} for n in range(60)]
    groups = {f"team{n}": {"by": "row.team", "thresholds": {"ok": 1.0}} for n in range(10)}
    report = report_of(rows, groups=groups)
    for text in (markdown(report), markdown(*[report] * 5)):
        assert len(text.encode()) < 65_536
        assert "601 of 601 gates missed" in text
        assert "more in the JSON report" in text
        assert text.endswith("</details>\n")


def test_pii_is_masked_even_where_the_text_is_cut(report_of):
    answers = ["mail jo.private@example.com", "x" * 288 + " jo.private@example.com", "ring\n+1 415 555 2671"]
    report = report_of(answers)
    assert "\\[email\\]" in markdown(report)
    for text in (markdown(report), "".join(junit(report))):
        assert "private" not in text
        assert "2671" not in text


def counts(report):
    root = ElementTree.fromstring("".join(junit(report)).encode())
    found = [len(root.findall(f".//{tag}")) for tag in ("failure", "error")]
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}  # as junit-10.xsd has it
    assert found == [int(root.get("failures")), int(root.get("errors"))]
    return found


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(0.5, [0, 0]), (0.9, [1, 0]), ([{"min": 0.5}, {"min": 0.9, "level": "warn"}], [0, 0])],
)
def test_gates_decide_junit(report_of, threshold, expected):
    assert (
        counts(report_of(["yes", {"id": "<\x01]]>", "answer": "\x00"}], thresholds={"ok": threshold}))
        == expected
    )


def test_errors_are_junit_errors(errored_report):
    assert counts(errored_report) == [0, 2]


@pytest.mark.parametrize("question", ["Please crash, kim@example.org", "Please flip, kim@example.org"])
def test_a_hashed_id_comes_with_the_start_of_its_input(project, question):
    project.write(
        "agent.py",
        """
        answers = ["no", "yes"]

        def answer(question):
            if "crash" in question:
                raise ValueError("broke")
            return answers.pop()
        """,
    )
    target = {"type": "python", "function": "agent.py:answer", "args": {"question": "{{ row.question }}"}}
    scorers = {"ok": {"type": "equals", "expected": "yes"}}
    project.suite([{"question": question}], scorers, target, run={"repeats": 2, "concurrency": 1})
    result = project.run("--report", "r.md", "--report", "r.xml")
    row_id = result.report["rows"][0]["id"]
    markdown, junit = ((project.folder / name).read_text() for name in ("r.md", "r.xml"))
    for text in (result.stdout, markdown, html.unescape(junit)):
        assert f'{row_id} "{question[:11]}' in text
        assert "kim@" not in text
    assert not re.search(rf"{row_id}(?!( \(repeat \d\))? &quot;Please)", junit)


@pytest.mark.parametrize("name", ["markdown", "junit"])
def test_each_failed_check_of_a_row_is_named(report_of, name):
    checks = [
        {"type": "contains", "expected": "yes" if number == 2 else "x" * 500, "description": f"rule {number}"}
        for number in range(1, 14)
    ]
    report = report_of([{"answer": "yes", "checks": checks}], {"own": {"type": "row_checks"}})
    text = "".join(render([report], name))
    assert [number for number in range(1, 14) if f"(rule {number})" in text] == [1, *range(3, 12)]
    assert "failed in 2 more checks" in text
