import json

import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.project import REPOSITORY, TAU_BENCH, needs_shared_data

SPECS = REPOSITORY / "specs"
WRITES = ("book_", "cancel_", "update_", "send_")


def covers(wanted, given):
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(k in given and covers(v, given[k]) for k, v in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(wanted) == len(given) and all(map(covers, wanted, given))
    return wanted == given


def recount(trial):
    """Both scores of a trial, from the raw transcript and with SciPy's assignment solver."""
    from scipy.optimize import linear_sum_assignment

    made = [call["function"] for message in trial["traj"] for call in message.get("tool_calls") or []]
    actions = trial["info"]["task"]["actions"]
    fit = [
        [a["name"] == m["name"] and covers(a["kwargs"], json.loads(m["arguments"])) for m in made]
        for a in actions
    ]
    pairs = zip(*linear_sum_assignment(fit, maximize=True), strict=True) if actions else ()
    matched = [actions[i]["name"] for i, j in pairs if fit[i][j]]
    counts = {
        sum(name.startswith(WRITES) for name in names)
        for names in (matched, [a["name"] for a in actions], [m["name"] for m in made])
    }
    return len(matched) / len(actions) if actions else None, len(counts) == 1


@needs_shared_data
def test_tau_bench_actions_agree_with_an_independent_count(project):
    report = run(compile_suite(SPECS / "tau-bench" / "actions.yaml"))
    found = {
        (row.row["task_id"], row.row["trial"]): (
            row.scores["actions_found"].value,
            row.scores["right_changes"].value,
        )
        for row in report.rows
    }
    trials = json.loads(TAU_BENCH.read_bytes())
    assert found == {(trial["task_id"], trial["trial"]): recount(trial) for trial in trials}
    assert sum(found[trial["task_id"], trial["trial"]][1] == trial["reward"] for trial in trials) == 188


@pytest.mark.parametrize(("change", "code"), [(("", ""), 0), (("$1,250.00", "$1,205.00"), 1)])
def test_mixed_checks(project, change, code):
    folder = SPECS / "mixed-checks"
    project.write("suite.yaml", (folder / "suite.yaml").read_text())
    project.write("cases.csv", (folder / "cases.csv").read_text().replace(*change))
    result = project.run()
    assert result.code == code, result.text
    for row in result.report["rows"]:
        judged = {name for name, score in row["scores"].items() if score["status"] != "skipped"}
        assert judged == {row["row"]["check"], "no_pii", "known_check"}
