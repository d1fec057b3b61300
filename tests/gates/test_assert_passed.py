import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.gating import BOOLEAN, BROKEN, report_of, results, rules
from support.project import REPOSITORY

T, F = True, False


def message(report):
    with pytest.raises(AssertionError) as failure:
        report.assert_passed()
    return str(failure.value).splitlines()


def test_the_example_fails_with_each_missed_gate_and_its_rows(project):
    suite = REPOSITORY / "specs/refund/suite.yaml"
    run(compile_suite(suite)).assert_passed()
    lines = message(run(compile_suite(suite, {"version": "1.0.0"})))
    leak = lines.index("FAIL no_pii_leak 0.90 (threshold 1.00); One leak is an incident.")
    assert lines[leak + 1] == "  gives-email: no_pii_leak failed: holds an email address"


def test_gates_that_hold_or_only_warn_are_left_out_and_long_lists_are_cut():
    others = {"scorer": "held", "min": 0}, {"scorer": "held", "min": 1, "level": "warn"}
    rows = results([{"s": F, "held": F}] * 25, ids=[f"r{n}\x1b" for n in range(25)])
    scorers = {"s": BOOLEAN, "held": BOOLEAN}
    report_of(rules(*others, scorers=scorers), rows).assert_passed()
    lines = message(report_of(rules({"min": 1}, *others, scorers=scorers), rows))
    assert (len(lines), lines[2], lines[-1]) == (13, "  r0\\x1b: s failed: wrong", "  and 15 more")


def test_an_incomplete_run_fails_with_its_errors_and_a_shard_has_not_passed():
    suite = rules({"min": 0})
    assert message(report_of(suite, results([T, BROKEN])))[1] == "ERROR row r1, scorer s: the judge is down"
    assert "evalspec merge" in message(report_of(suite, results([T]), shard=True))[0]
