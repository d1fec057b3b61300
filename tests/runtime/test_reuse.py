import pytest

from evalspec.compiler import compile_suite
from evalspec.runtime import run
from support.counting import SAYS_YES, rows
from support.openai_server import OpenAIServer, verdict
from support.server import Server


def first_run():
    return run(compile_suite("suite.yaml"), reports=["first.json"])


def reuse(**options):
    return run(compile_suite("suite.yaml"), reuse="first.json", **options)


@pytest.fixture
def service():
    with Server(lambda request: {"text": "yes"}) as server:
        server.target = {"type": "http", "url": server.url, "method": "POST", "answer": "response.text"}
        yield server


def test_a_run_calls_afresh_unless_asked(counting):
    counting.suite(rows(2))
    first_run()
    assert first_run().reused is None and len(counting.calls) == 4


def test_a_threshold_edit_costs_nothing_and_a_judge_edit_only_that_judge(counting):
    with OpenAIServer(lambda body: verdict(True)) as server:
        judge = {"type": "judge", "base_url": server.base_url, "model": "m"}
        scorers = {"kind": judge | {"rubric": "Is it kind?"}, "brief": judge | {"rubric": "Is it brief?"}}
        counting.suite(rows(3), scorers)
        first_run()
        counting.suite(rows(3), scorers, thresholds={"kind": 0.5})
        report = reuse()
        assert (report.reused.outputs, report.reused.scores, len(server.requests)) == (3, 6, 6)
        counting.suite(rows(3), scorers | {"brief": judge | {"rubric": "Is it short?"}})
        reuse()
        assert ["Is it short?" in request.body.decode() for request in server.requests[6:]] == [True] * 3
    assert len(counting.calls) == 3


def test_free_scorers_run_again_on_reused_outputs(counting):
    counting.suite(rows(2))
    first_run()
    counting.suite(rows(2), {"yes": SAYS_YES | {"negate": True}})
    assert (reuse().verdict, len(counting.calls)) == ("failed", 2)


def test_further_repeats_are_new_calls(counting):
    counting.suite(rows(1))
    first_run()
    assert (reuse(repeats=3).reused.outputs, len(counting.calls)) == (1, 3)


def test_an_edit_to_an_imported_module_is_a_change(project):
    project.write("agent.py", "import words\ndef answer(row): return words.WORD")
    project.write("words.py", "WORD = 'yes'")
    project.suite(rows(1), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"})
    assert first_run().verdict == "passed"
    project.write("words.py", "WORD = 'never'")
    assert reuse().verdict == "failed"


def test_a_header_counts_but_a_credential_does_not(project, service, monkeypatch):
    headers = {
        "X-Tenant": "{{ row.tenant }}",
        "X-Stage": "{{ env.STAGE_KEY }}",
        "X-Auth": "{{ env.BOT_TOKEN }}",
    }
    target = service.target | {"headers": headers, "body": {"q": "same"}}
    monkeypatch.setenv("STAGE_KEY", "staging-one")
    monkeypatch.setenv("BOT_TOKEN", "first-token")
    project.suite([{"tenant": "a"}], {"yes": SAYS_YES}, target)
    first_run()
    monkeypatch.setenv("BOT_TOKEN", "rotated-token")
    project.suite([{"tenant": "a"}, {"tenant": "b"}], {"yes": SAYS_YES}, target)
    reuse()
    assert [request.headers["X-Tenant"] for request in service.requests] == ["a", "b"]
    monkeypatch.setenv("STAGE_KEY", "staging-two")
    assert reuse().reused is None


def test_an_edited_expectation_keeps_its_call_but_two_rows_never_share_one(project, service):
    target = service.target | {"body": {"q": "{{ row.q }}"}}
    scorers = {"right": {"type": "expr", "assert": "output.answer == row.expected"}}
    project.suite([{"q": "Well?", "expected": "no"}], scorers, target)
    first_run()
    project.suite([{"q": "Well?", "expected": "yes"}, {"q": "Well?", "expected": "maybe"}], scorers, target)
    assert (reuse().reused.outputs, len(service.requests)) == (1, 2)
