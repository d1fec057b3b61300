import pytest

import evalspec.runtime
from evalspec.compiler import compile_suite

GOOD = {"ok": {"type": "expr", "assert": 'starts_with(output.answer, "yes")'}}


@pytest.fixture
def report_of(project):
    """Runs a suite whose rows `r0`, `r1`, … have these recorded answers. A dict gives further columns."""

    def run(answers, scorers=GOOD, options=None, **more):
        rows = [each if isinstance(each, dict) else {"answer": each} for each in answers]
        rows = [{"id": f"r{index}"} | row for index, row in enumerate(rows)]
        return evalspec.runtime.run(compile_suite(project.suite(rows, scorers, **more)), **options or {})

    return run


@pytest.fixture
def errored_report(project, report_of):
    project.write(
        "checks.py",
        """
        def ok(row, output):
            if output["answer"] == "boom":
                raise ValueError("broke")
            return output["answer"] == "yes"
        """,
    )
    return report_of(
        ["yes", "yes", "no", "boom", "boom"], {"ok": {"type": "python", "function": "checks.py:ok"}}
    )
