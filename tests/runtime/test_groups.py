import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES


def test_spellings_of_one_value_are_one_group(project):
    data = [{"answer": "yes", "kind": kind} for kind in (1, 1.0, "1", "a", "a ", "", None)]
    groups = {"kind": {"by": "get(row, 'kind')", "thresholds": {"yes": 1.0}}}
    gates = run(compile_suite(project.suite(data, {"yes": SAYS_YES}, groups=groups))).gates
    assert [(gate.group, gate.rows) for gate in gates[1:]] == [
        ("kind=(blank)", 2),
        ("kind=1", 3),
        ("kind=a", 2),
    ]


@pytest.mark.parametrize("narrowed_by", ["where", "when"])
def test_kappa_needs_labels_only_where_it_looks(project, narrowed_by):
    data = [{"answer": "yes", "gold": True}, {"answer": "no", "gold": False}, {"answer": "yes"}]
    kappa = {"yes": {"metric": "kappa", "labels": "row.gold", "min": 0.9}}
    scorers = {"yes": SAYS_YES, "speaks": {"type": "expr", "assert": "len(output.answer) > 0"}}
    if narrowed_by == "where":
        groups = {"labelled": {"where": "has(row.gold)", "thresholds": kappa}}
        suite = project.suite(data, scorers, groups=groups, thresholds={"speaks": 1.0})
    else:
        suite = project.suite(data, scorers | {"yes": SAYS_YES | {"when": "has(row.gold)"}}, thresholds=kappa)
    report = run(compile_suite(suite))
    assert (report.verdict, report.gates[-1].value, report.gates[-1].rows) == ("passed", 1, 2)
