from random import Random

from msgspec.structs import replace

from evalspec.compare.variants import standings
from evalspec.compiler import compile_suite
from evalspec.gates import Tally
from evalspec.results import RowResult, Score
from evalspec.runtime import run


def test_luck_is_rarely_called_a_gap_and_a_large_gap_is_found(project):
    project.suite([{"answer": "yes"}], {"right": {"type": "equals", "expected": "yes"}})
    model, random = run(compile_suite("suite.yaml")), Random(1)

    def report(name, chance):
        tally, rows = Tally(model.rules, None), []
        for index in range(60):
            passed = random.random() < chance
            score = Score("passed" if passed else "failed", passed, "")
            rows.append(RowResult(str(index), 0, index, {}, None, {"right": score}))
            tally.add(rows[-1])
        return replace(model, variant=name, rows=rows, summaries=tally.judge(partial=False).summaries)

    # Without the correction, the best of eight equal variants beats another in about a third of these.
    false_alarms = sum(bool(standings([report(name, 0.6) for name in "abcdefgh"]).gaps) for _ in range(100))
    assert false_alarms <= 5
    found = standings([*(report(name, 0.9) for name in "abcde"), report("bad", 0.4)])
    assert [gap.variant for gap in found.gaps] == ["bad"]


def test_under_a_max_the_lowest_is_the_best(project):
    project.suite(
        [{"id": number, "answer": "yes", "size": number + 1} for number in range(30)],
        {"size": {"type": "expr", "value": "row.size * params.times"}},
        thresholds={"size": {"max": 20}},
        params={"times": 1},
        variants={"double": {"params": {"times": 2}}, "single": {}},
    )
    table = standings([run(compile_suite("suite.yaml", variant=name)) for name in ("double", "single")])
    assert [(gap.variant, gap.best, gap.change) for gap in table.gaps] == [("double", "single", 15.5)]
    assert table.unlike_scorers == ["size"]
