"""Recorded messages in each shape, written by the real libraries where those have a writer."""

import json
import random

import pytest
from langchain_core import messages as lc
from langchain_core.load import dumpd
from pydantic import BaseModel
from pydantic_ai import Agent, ModelRetry
from pydantic_ai import messages as pai
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from evalspec.compiler import compile_suite
from evalspec.errors import RowError
from evalspec.kinds import build_output
from evalspec.results import ToolCall
from evalspec.runtime import run
from support.scoring import score_rows

ASKS = {"role": "user", "content": "Refund A1"}
EARLIER = [ASKS, {"role": "assistant", "content": "One moment."}, ASKS]
LEAK = "It was kim@example.org"


def recorded(project, field, value):
    target = {"type": "recorded", field: "row.it"}
    check = {"type": "expr", "assert": f"has(output.{field})"}
    [row] = run(compile_suite(project.suite([{"it": value}], {"it": check}, target))).rows
    assert row.error is None
    return row.output


def tokens(output):
    return output.usage.input_tokens, output.usage.output_tokens


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ([{"type": "output_text", "text": LEAK}], "failed"),
        ([{"text": LEAK}], "failed"),
        ([LEAK], "failed"),
        ({"type": "text", "text": LEAK}, "failed"),
        ({"contact": "kim@example.org"}, "failed"),
        ([{"type": "refusal", "refusal": LEAK}], "failed"),
        ([{"type": "text", "text": {"value": LEAK}}], "failed"),
        ([{"type": "thinking", "thinking": LEAK}, {"type": "text", "text": "No."}], "passed"),
        ([{"type": "text", "text": "Hi"}, {"type": "speech", "words": LEAK}], "error"),
        ([{"type": "text", "content": LEAK}], "error"),
        ([[LEAK]], "error"),
        (7, "error"),
    ],
)
def test_a_part_is_read_or_an_error(project, content, status):
    messages = [*EARLIER, {"role": "assistant", "content": content}]
    [score] = score_rows(project, {"type": "no_pii"}, [{"messages": messages}], "messages")
    assert score.status == status


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        ("<think>Maybe Lyon. No.</think>Paris", "Paris", "Maybe Lyon. No."),
        ("\n<think>\na\n</think>\n<think>b</think>\n\nParis", "Paris", "a\n\nb"),
        ("Maybe Lyon.\n</think>\n\nParis", "Paris", "Maybe Lyon."),
        ("<think>Maybe Lyon", None, "Maybe Lyon"),
        ("[THINK]Lyon?[/THINK]Paris", "Paris", "Lyon?"),
        ("◁think▷Lyon?", None, "Lyon?"),
        ("Lyon?</seed:think>Paris", "Paris", "Lyon?"),
        ("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b", "b", "a"),
        ("<thinking>a</thinking>b", "<thinking>a</thinking>b", None),
        ("<think></think>", None, None),
        ("Close it with </think> and go on", "Close it with </think> and go on", None),
        ("Write <think>x</think> first", "Write <think>x</think> first", None),
        ('{"tag":"x</think>"}', '{"tag":"x</think>"}', None),
    ],
)
def test_thinking_is_kept_beside_the_answer(text, answer, reasoning):
    for fields in ({"answer": text}, {"messages": [*EARLIER, {"role": "assistant", "content": text}]}):
        output = build_output(fields)
        assert (output.answer, output.reasoning) == (answer, reasoning)


def test_expressions_read_reasoning_errors_and_agents(project):
    check = 'output.reasoning == "Hm" and all(c.error == "down" and c.agent == "billing" for c in calls())'
    row = {"text": "<think>Hm</think>No", "calls": [{"name": "pay", "error": "down", "agent": "billing"}]}
    target = {"type": "recorded", "answer": "row.text", "tool_calls": "row.calls"}
    suite = project.suite([row], {"it": {"type": "expr", "assert": check}}, target)
    assert run(compile_suite(suite)).verdict == "passed"


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input_tokens": 12, "cache_read_input_tokens": 9000, "output_tokens": 40}, (9012, 40)),
        ({"input_tokens": 12, "cache_creation_input_tokens": 8, "cache_read_input_tokens": None}, (20, None)),
        ({"prompt_tokens": 9012, "cache_read_input_tokens": 9000, "completion_tokens": 40}, (9012, 40)),
        ({"input_tokens": 90, "input_tokens_details": {"cached_tokens": 80}, "output_tokens": 4}, (90, 4)),
        ({"inputTokens": 1, "cacheReadInputTokens": 9, "outputTokens": 4, "totalTokens": 14}, (10, 4)),
        ({"promptTokenCount": 66, "candidatesTokenCount": 6, "totalTokenCount": 100}, (66, 34)),
        ({"input_tokens": 1, "output_tokens": 2, "service_tier": "flex", "requests": [1]}, (1, 2)),
        (
            {
                "input_tokens": 1,
                "output_tokens": 2,
                "iterations": [{"type": "compaction", "input_tokens": 7}],
            },
            (8, None),
        ),
    ],
)
def test_usage_counts_the_cache_and_reasoning_once(project, usage, expected):
    assert tokens(recorded(project, "usage", usage)) == expected


def test_usage_in_unknown_words_is_an_error():
    with pytest.raises(RowError, match="Give input_tokens"):
        build_output({"usage": {"tokens_in": 5}})


def test_anthropics_messages(project):
    uses = [{"type": "tool_use", "id": each, "name": "refund", "input": {"id": each}} for each in "ab"]
    results = [
        {"type": "tool_result", "tool_use_id": "b", "content": "down", "is_error": True},
        {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": '{"ok": true}'}]},
    ]
    last = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Done"}]}
    messages = [ASKS, {"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    output = recorded(project, "messages", [*messages, last | {"stop_reason": "end_turn"}])
    assert output.tool_calls == [
        ToolCall("refund", {"id": "a"}, {"ok": True}, None),
        ToolCall("refund", {"id": "b"}, "down", "down"),
    ]
    assert [each["role"] for each in output.messages] == ["user", "assistant", "tool", "tool", "assistant"]
    assert output.answer == "Done"
    with pytest.raises(RowError, match="token limit"):
        build_output({"messages": [*messages, last | {"stop_reason": "max_tokens"}]})


def test_responses_items(project):
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
    items = [
        ASKS | {"type": "message"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "id": "fc", "call_id": "1", "name": "refund", "arguments": '{"id": "A1"}'},
        {"type": "function_call_output", "call_id": "1", "output": [{"type": "input_text", "text": "[1]"}]},
        {"type": "mcp_call", "id": "m", "name": "mail", "arguments": "{}", "output": None, "error": "down"},
        said,
    ]
    output = recorded(project, "messages", items)
    assert output.tool_calls == [
        ToolCall("refund", {"id": "A1"}, [1]),
        ToolCall("mail", {}, {"error": "down"}, "down"),
    ]
    assert (output.answer, output.reasoning, output.messages[0]) == ("Done", "Hm", ASKS)
    with pytest.raises(RowError, match="incomplete"):
        build_output({"messages": [said | {"status": "incomplete"}]})


def used(inputs):
    return {"input_tokens": inputs, "output_tokens": 2, "total_tokens": inputs + 2}


def langchain_run(content="", **last):
    asked = [{"name": "refund", "args": {"id": each}, "id": each} for each in "ab"]
    broken = [{"name": "mail", "args": "{to", "id": "c", "error": "no JSON"}]
    return [
        lc.SystemMessage("Help."),
        lc.HumanMessage("Refund A1"),
        lc.AIMessage(
            content, tool_calls=asked, invalid_tool_calls=broken, usage_metadata=used(10), name="billing"
        ),
        lc.ToolMessage("Error: down", tool_call_id="b", status="error"),
        lc.ToolMessage([{"type": "text", "text": '{"ok": true}'}], tool_call_id="a"),
        lc.AIMessage([{"type": "reasoning", "reasoning": "Hm"}, "Done"], usage_metadata=used(20), **last),
    ]


def dumped(messages):
    return [message.model_dump() for message in messages]


@pytest.mark.parametrize("dump", [dumped, lc.messages_to_dict, dumpd])
@pytest.mark.parametrize(
    "content",
    [
        "",
        [{"type": "tool_use", "id": "a", "name": "refund", "input": {"id": "a"}}],
        [{"type": "function_call", "call_id": "a", "name": "refund", "arguments": '{"id": "a"}'}],
        [{"type": "tool_call", "id": "a", "name": "refund", "args": {"id": "a"}}],
    ],
)
def test_langchains_dumps(project, dump, content):
    output = recorded(project, "messages", dump(langchain_run(content)))
    assert output.tool_calls == [
        ToolCall("refund", {"id": "a"}, {"ok": True}, None, "billing"),
        ToolCall("refund", {"id": "b"}, "Error: down", "Error: down", "billing"),
        ToolCall("mail", "{to", error="no JSON", agent="billing"),
    ]
    assert (output.answer, output.reasoning, tokens(output)) == ("Done", "Hm", (30, 4))


@pytest.mark.parametrize(
    "block",
    [
        {"type": "function_call", "call_id": "a", "name": "refund", "arguments": '{"id": "a"}'},
        {"type": "tool_call", "id": "a", "name": "refund", "args": {"id": "a"}},
    ],
)
def test_langchains_conversion_to_the_chat_shape_lists_a_call_twice(block):
    output = build_output({"messages": lc.convert_to_openai_messages(langchain_run([block]))})
    assert [call.result for call in output.tool_calls] == [{"ok": True}, "Error: down"]


def test_a_langchain_reply_that_was_cut_off_is_an_error():
    streamed = langchain_run(response_metadata={"finish_reason": "stopstop"})
    assert build_output({"messages": dumped(streamed)}).answer == "Done"
    with pytest.raises(RowError, match="token limit"):
        build_output({"messages": dumped(langchain_run(response_metadata={"finish_reason": "length"}))})


def test_a_history_in_a_frameworks_shape_is_not_the_agents(project):
    history = dumped([*langchain_run(), lc.HumanMessage("Sure?")])
    reply = lc.AIMessage("Yes", usage_metadata=used(40)).model_dump()
    project.write("agent.py", f"def answer(row): return {{'messages': [*row['chat'], {reply}]}}")
    target = {"type": "python", "function": "agent.py:answer"}
    [row] = run(compile_suite(project.suite([{"chat": history}], {"it": {"type": "no_pii"}}, target))).rows
    assert (row.output.answer, row.output.tool_calls, tokens(row.output)) == ("Yes", [], (40, 2))


class Outcome(BaseModel):
    refunded: bool


@pytest.mark.parametrize(
    ("output_type", "last", "answer"),
    [
        (str, [pai.TextPart("Done")], "Done"),
        (
            Outcome,
            [pai.TextPart("So:"), pai.ToolCallPart("final_result", {"refunded": True})],
            '{"refunded":true}',
        ),
    ],
)
def test_pydantic_ais_dumps(project, output_type, last, answer):
    turns = [[pai.ThinkingPart("Hm"), *(pai.ToolCallPart("refund", {"order": each}) for each in "ab")], last]

    def model(messages, info):
        return pai.ModelResponse(turns.pop(0), usage=RequestUsage(input_tokens=10, output_tokens=2))

    def refund(order: str):
        if order == "b":
            raise ModelRetry("down")
        return {"ok": True}

    agent = Agent(FunctionModel(model), output_type=output_type, system_prompt="Help.", tools=[refund])
    result = agent.run_sync(["Refund this", pai.BinaryContent(b"\xff\xfe\xfd", media_type="image/png")])
    output = recorded(project, "messages", json.loads(result.all_messages_json()))
    assert output.tool_calls == [
        ToolCall("refund", {"order": "a"}, {"ok": True}, None),
        ToolCall("refund", {"order": "b"}, "down", "down"),
    ]
    assert (output.answer, output.reasoning, tokens(output)) == (answer, "Hm", (20, 4))
    assert output.messages[1]["content"][1]["image_url"]["url"] == "data:image/png;base64,//79"


def damaged(value, dice):
    if dice.random() < 0.04:
        return dice.choice([None, 7, "x", [], {}, [None], {"type": []}, True])
    if isinstance(value, dict):
        return {key: damaged(each, dice) for key, each in value.items() if dice.random() > 0.03}
    return [damaged(each, dice) for each in value] if isinstance(value, list) else value


def test_damaged_messages_are_read_or_refused_and_never_crash():
    dice = random.Random(1)
    samples = [
        dumped(langchain_run([{"type": "tool_use", "id": "a", "name": "refund", "input": {}}])),
        dumpd(langchain_run()),
        json.loads(Agent("test", output_type=Outcome).run_sync("Hi").all_messages_json()),
        [
            {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "1", "output": "ok"},
            {"role": "assistant", "content": [{"type": "server_tool_use", "id": "2", "name": "f"}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "2", "content": "ok"}]},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]},
        ],
    ]
    outcomes = set()
    for _ in range(3000):
        try:
            output = build_output({"messages": damaged(dice.choice(samples), dice) or []})
            # What a report keeps reads the same again.
            again = build_output({"messages": output.messages})
            assert [call.name for call in again.tool_calls] == [call.name for call in output.tool_calls]
            outcomes.add("read")
        except RowError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_chat_message_that_says_it_is_incomplete_is_an_error(project):
    last = {"role": "assistant", "content": "It was"}
    rows = [{"messages": [*EARLIER, last | {"status": status}]} for status in ("incomplete", "completed")]
    scores = score_rows(project, {"type": "no_pii"}, rows, "messages")
    assert [score.status for score in scores] == ["error", "passed"]
