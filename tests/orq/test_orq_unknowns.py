"""Where orq does not say what will run, or does not answer as its clients expect."""

import pytest

from evalspec.errors import EvalspecError
from support.orq_server import KEY
from support.server import Reply

AGENT = {"type": "orq_agent", "agent": "refund-agent", "input": "{{ row.message }}"}
DEPLOYMENT = {"type": "orq_deployment", "deployment": "reply", "inputs": {"q": "{{ row.message }}"}}
JUDGE = {"good": {"type": "orq_evaluator", "key": "good@production"}}
ROWS = [{"message": f"Hi {number}"} for number in range(30)]


@pytest.fixture(autouse=True)
def resources(orq):
    orq.deployments["reply"] = lambda body: "Hello"
    orq.add_judge("good")
    orq.judge = lambda context: True


def refuse_calls(orq, reply, numbers):
    orq.intercept = lambda request, proceed: reply if len(orq.writes) in numbers else proceed()


@pytest.mark.parametrize("target", [DEPLOYMENT, AGENT | {"version": "production"}])
def test_unpinned_calls_are_resumed_but_not_reused(orq, write, run, target):
    write(ROWS[:5], JUDGE, target, run={"concurrency": 1, "budget": {"calls": 5}})
    stopped = run()
    resumed = run(resume=True, reports=["run.json"])
    assert (stopped.verdict, resumed.verdict, len(orq.writes)) == ("error", "passed", 10)
    write(ROWS[:5], JUDGE, target)
    again = run(reuse="run.json")
    assert (again.target_calls, again.judge_calls, again.reused) == (5, 5, None)


def test_a_pinned_judge_is_reused_beside_a_deployment(write, run):
    write(ROWS[:2], {"good": JUDGE["good"] | {"key": "good@1.0.0"}}, DEPLOYMENT)
    run(reports=["run.json"])
    again = run(reuse="run.json")
    assert (again.target_calls, again.judge_calls) == (2, 0)


def test_a_redacted_row_does_not_carry_an_unpinned_score_over(orq, write, run):
    write([{"message": "Hi"}], JUDGE, AGENT | {"version": "2.0.0"})
    said = {"status": "completed", "output": [{"type": "message", "content": f"It is {KEY}"}]}
    orq.intercept = lambda request, proceed: said if request.path.endswith("responses") else proceed()
    first = run(reports=["run.json"])
    orq.judge = lambda context: False
    assert (first.verdict, first.rows[0].redacted, run(reuse="run.json").verdict) == (
        "passed",
        True,
        "failed",
    )


@pytest.mark.parametrize("status", [403, 404, 500])
def test_an_agent_that_cannot_be_read_is_still_called(orq, write, run, sync, status):
    orq.agents["refund-agent"].memory_stores = ["notes"]
    refusal = Reply({"message": f"not for {KEY}"}, status)
    orq.intercept = lambda request, proceed: refusal if "/v2/agents" in request.path else proceed()
    write(target=AGENT)
    printed = sync()
    assert ("could not be read" in printed, KEY in printed, run().verdict) == (True, False, "passed")


@pytest.mark.parametrize(
    ("error", "calls"), [({"message": "bad", "param": "model"}, 1), ({"message": "cannot resolve it"}, 10)]
)
def test_a_target_that_is_only_refused_stops_the_run(orq, write, run, error, calls):
    refuse_calls(orq, Reply({"error": error}, 400), range(1, 31))
    write(ROWS, target=AGENT)
    assert error["message"] in run().stopped
    assert len(orq.writes) == calls


@pytest.mark.parametrize("status", [400, 404])
def test_refusals_after_an_answer_are_row_errors(orq, write, run, status):
    refuse_calls(orq, Reply({"error": {"message": "version not found"}}, status), range(2, 20))
    write(ROWS, target=AGENT)
    report = run()
    assert (report.stopped, sum(row.error is None for row in report.rows)) == (None, 12)


def test_text_is_not_taken_for_a_list(orq, write, run):
    orq.add_dataset("rows", [{"answer": "A1", "allowed": '"A12"'}])
    scorers = {"allowed": {"type": "expr", "assert": "output.answer in row.allowed"}}
    dataset = {"type": "orq", "name": "rows", "create_from": "rows.jsonl"}
    write([{"answer": "A1", "allowed": ["A1"]}], scorers, dataset=dataset)
    with pytest.raises(EvalspecError, match="in `allowed`, where `create_from` has no text"):
        run()
