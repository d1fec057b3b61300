import json

import pytest

from support.counting import findings, rows

GROUPS = {"say": {"by": "row.say", "thresholds": {"yes": {"min": 0.5, "level": "warn"}}}}


def shards(project, count, *arguments):
    results = [
        project.run("--shard", f"{n}/{count}", *arguments, report=f"s{n}.json") for n in range(1, count + 1)
    ]
    return results, [f"s{n}.json" for n in range(1, count + 1)]


def test_merged_shards_equal_a_single_run(project, counting):
    counting.suite(rows(40, failing=range(5)), groups=GROUPS, run={"repeats": 2})
    results, names = shards(project, 3)
    assert [(each.code, each.report["verdict"]) for each in results] == [(0, None)] * 3
    assert len(counting.calls) == 80
    assert project.evalspec("merge", *reversed(names), "--report", "merged.json").code == 1
    merged = json.loads((project.folder / "merged.json").read_text())
    assert findings(merged) == findings(project.run().report)


def test_an_empty_shard_is_complete(project, counting):
    counting.suite(rows(1))
    results, names = shards(project, 2)
    assert ([each.code for each in results], project.evalspec("merge", *names).code) == ([0, 0], 0)


@pytest.mark.parametrize("settings", [{}, {"budget": {"calls": 1}, "concurrency": 1}])
def test_an_incomplete_shard_makes_the_merge_an_error(project, counting, settings):
    counting.suite(rows(10), run=settings)
    if not settings:
        project.write("break-r3", "")
    results, names = shards(project, 2)
    assert 2 in [each.code for each in results]
    assert project.evalspec("merge", *names).code == 2


def test_merge_refuses_what_is_not_one_whole_run(project, counting):
    counting.suite(rows(10))
    shards(project, 2)
    project.run(report="whole.json")
    project.run("--shard", "1/2", report="again.json")
    project.run("--shard", "2/2", "--repeats", 2, report="repeated.json")
    counting.suite(rows(10, failing=[1]))
    project.run("--shard", "2/2", report="edited.json")
    for names, message in [
        (["s1.json"], "no report for shard 2/2"),
        (["s1.json", "s2.json", "again.json"], "both shard 1"),
        (["s1.json", "s1.json", "s2.json"], "given twice"),
        (["s1.json", "edited.json"], "differ in the dataset"),
        (["s1.json", "repeated.json"], "repeats"),
        (["whole.json"], "not a shard"),
    ]:
        result = project.evalspec("merge", *names)
        assert (result.code, message in result.stderr) == (2, True), result.text
