"""Cost from the provider, from `prices`, or from the bundled table."""

import pytest

from evalspec.compiler import check_suite
from support.openai_server import calls, embeds, model_target, says, verdict

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
USAGE["prompt_tokens_details"] = {"cached_tokens": 600}
PRICE = {"input": 1, "cached_input": 0.5, "output": 10}
COST = (400 * 1 + 600 * 0.5 + 100 * 10) / 1e6
ROWS = [{"id": str(number), "q": f"Hi {number}", "answer": f"No. {number}"} for number in range(20)]
ASKED = model_target("chat") | {"input": "{{ row.q }}"}
CHEAP = {"cheap": {"type": "expr", "assert": "output.usage.cost < 0.002"}}
CLEAN = {"clean": {"type": "no_pii"}}
JUDGE = {"type": "judge", "model": "j", "rubric": "Polite."}
ONE_BY_ONE = {"concurrency": 1}


def usage(result):
    return result.report["rows"][0]["output"]["usage"]


def test_prices_give_each_step_its_cost(run, serve, target):
    serve(calls(("look", {}), usage=USAGE), says("Hi", usage=USAGE))
    result = run(ROWS[:1], target=target | {"tools": [{"name": "look", "result": 1}]}, prices={"m": PRICE})
    expected = {
        "input_tokens": 2000,
        "output_tokens": 200,
        "cost": pytest.approx(2 * COST),
        "estimated": True,
    }
    assert usage(result) == result.report["usage"] == expected


def test_a_reported_cost_wins_over_prices_and_those_over_the_table(run, serve):
    reported = says("Hi", usage=USAGE)
    reported["usage"]["cost"] = 7
    serve(reported, says("Hi", usage=USAGE))
    target = ASKED | {"model": "gpt-4.1-mini"}
    costs = [
        usage(run(ROWS[:1], target=target, prices=each)) for each in [{"gpt-4.1-mini": PRICE}] * 2 + [{}]
    ]
    listed = (400 * 0.4 + 600 * 0.1 + 100 * 1.6) / 1e6
    assert [each["cost"] for each in costs] == pytest.approx([7, COST, listed])
    assert [each.get("estimated", False) for each in costs] == [False, True, True]


def test_the_table_knows_a_deployment_by_the_model_that_answered(run, serve):
    serve(says("Hi", usage=USAGE) | {"model": "gpt-4.1-mini-2025-04-14"})
    assert usage(run(ROWS[:1], target=ASKED | {"model": "our-deployment"}))["cost"] == pytest.approx(0.00038)


def test_any_target_whose_usage_names_a_model_is_priced(project, run):
    counts = {"input_tokens": 100, "cache_creation_input_tokens": 1000, "output_tokens": 10}
    rows = [{"answer": "Hi", "used": counts | {"model": "claude-sonnet-4-6"}}]
    project.write("agent.py", "def answer(row): return {'answer': 'Hi', 'usage': row['used']}")
    live = run(rows, target={"type": "python", "function": "agent.py:answer"})
    recorded = run(rows, target={"type": "recorded", "answer": "row.answer", "usage": "row.used"})
    cost = pytest.approx((100 * 3 + 1000 * 3.75 + 10 * 15) / 1e6)
    assert [usage(live)["cost"], live.report["usage"]["cost"], usage(recorded)["cost"]] == [cost] * 3


def test_each_message_has_its_models_price_and_earlier_turns_are_paid_for_once(project, run):
    project.write(
        "agent.py",
        """
        def answer(row):
            messages = []
            for each in row["messages"]:
                if each["role"] == "user":
                    used = {"input_tokens": 1000, "output_tokens": 0}
                    about = {"model_name": each["content"]}
                    reply = {"type": "ai", "content": "Hi", "usage_metadata": used}
                    reply["response_metadata"] = about
                    messages += [{"type": "human", "content": each["content"]}, reply]
            return {"messages": messages}
        """,
    )
    target = {"type": "python", "function": "agent.py:answer", "turns": ["small", "large"]}
    prices = {"small": {"input": 1, "output": 1}, "large": {"input": 10, "output": 1}}
    result = run(ROWS[:1], target=target, prices=prices)
    assert usage(result) == result.report["usage"]
    assert (usage(result)["input_tokens"], usage(result)["cost"]) == (2000, pytest.approx(0.011))


def test_embeddings_are_priced(run, serve):
    serve(embeds([1, 0], [1, 0]))
    similar = {"type": "similar", "model": "text-embedding-3-small", "expected": "No", "cutoff": {"min": 0.5}}
    assert run(ROWS[:1], {"alike": similar}).report["usage"]["cost"] == pytest.approx(4 * 0.02 / 1e6)


@pytest.mark.parametrize("reply", [says("Hi"), says("Hi", usage=None)])
@pytest.mark.parametrize(("scorers", "budget"), [(CHEAP, {}), (CLEAN, {"cost": 5})])
def test_a_cost_gate_or_budget_stops_at_the_first_reply_without_a_cost(run, serve, reply, scorers, budget):
    server = serve(reply)
    result = run(ROWS, scorers, ASKED, run=ONE_BY_ONE | {"budget": budget})
    assert (result.code, len(server.requests), "`prices`" in result.report["stopped"]) == (2, 1, True)


def test_a_guarded_or_warning_check_on_cost_stops_nothing(run, serve):
    serve("Hi")
    scorers = CLEAN | {"guarded": CHEAP["cheap"] | {"when": "has(output.usage.cost)"}} | CHEAP
    result = run(ROWS, scorers, ASKED, thresholds={"clean": 1.0, "cheap": {"min": 1.0, "level": "warn"}})
    assert (result.report.get("stopped"), result.report["target_calls"]) == (None, len(ROWS))


@pytest.mark.parametrize("payer", ["juror", "user"])
def test_one_unpriced_model_among_priced_ones_stops_a_budget(run, serve, payer):
    server = serve(lambda body: verdict(True) | {"model": body["model"]})
    jury = ["m", "m", "mystery" if payer == "juror" else "m"]
    user = {"model": "mystery" if payer == "user" else "m", "goal": "Ask", "max_turns": 1}
    settings = ONE_BY_ONE | {"budget": {"cost": 5}}
    target = model_target("chat") | {"user": user}
    result = run(ROWS, {"polite": JUDGE | {"jury": jury}}, target, run=settings, prices={"m": PRICE})
    assert "a reply of mystery has no cost" in result.report["stopped"]
    # While the jury is out, the target may go on with further rows.
    assert [body["model"] for body in server.bodies].count("mystery") == 1


def test_a_computed_cost_spends_the_budget(run, serve):
    server = serve(says("Hi", usage=USAGE))
    result = run(ROWS, CLEAN, ASKED, run=ONE_BY_ONE | {"budget": {"cost": 2.5 * COST}}, prices={"m": PRICE})
    assert ("is spent" in result.report["stopped"], len(server.requests)) == (True, 3)


def test_paid_replies_are_kept_and_priced_by_the_prices_of_the_day(project, serve):
    server = serve(says("Hi", usage=USAGE) | {"model": "house-model"})
    # The name is a secret too, since the suite reads it from `env`.
    target, env = ASKED | {"headers": {"x-route": "{{ env.ROUTE }}"}}, {"ROUTE": "house-model"}
    project.suite(ROWS[:2], CHEAP, target, run=ONE_BY_ONE)
    assert "cannot be checked" in project.run(env=env).report["stopped"]
    project.suite(ROWS[:2], CHEAP, target, run=ONE_BY_ONE, prices={"house-model": PRICE})
    first = project.run("--resume", report="first.json", env=env)
    assert (first.code, "house-model" in str(first.report)) == (0, False), first.text
    project.suite(ROWS[:2], CHEAP, target, prices={"house-model": PRICE | {"output": 100}})
    assert project.run("--reuse", "first.json", env=env).code == 1
    assert len(server.requests) == 2


def test_the_summary_and_merged_shards_show_who_spent_what(project, serve):
    reported = verdict(True)
    reported["usage"]["cost"] = 0.25
    serve(lambda body: reported if body["model"] == "j" else says("Hi", usage=USAGE))
    target = model_target("chat") | {"user": {"model": "u", "goal": "Ask", "max_turns": 1}}
    project.suite(ROWS[:2], {"polite": JUDGE}, target, prices={"m": PRICE, "u": {"input": 1, "output": 0}})
    told = "target 0.0034 (estimated), judges 0.5, simulated user 0.002 (estimated)"
    assert told in project.run().stdout
    for index in (1, 2):
        project.run("--shard", f"{index}/2", report=f"{index}.json")
    assert told in project.evalspec("merge", "1.json", "2.json").stdout
    assert "m: input 1, cached input 0.5, output 10" in project.evalspec("plan", "suite.yaml").stdout


def test_mistakes_in_prices_are_found_before_any_call(project):
    suite = project.suite(ROWS, CLEAN, ASKED, prices={"a": {"input": -1, "output": 1}, "b": {"input": 1}})
    assert len(check_suite(suite).diagnostics) == 2
