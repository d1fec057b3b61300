"""One scope, and its types, for the tests of expressions and templates."""

from evalspec.language.expr import ANY, infer_type, output_type

ROW = {
    "message": "Refund order A1",
    "allowed": ["A1", "A2"],
    "limit": 100,
    "vip": True,
    "blank": "",
    "none": None,
    "amount_text": "40",
    "limit_text": "100",
    "codes": ["40", "50"],
    "order id": "A1",
    "items": [{"sku": "x", "keys": 2}],
    "prices": {"A1": 40},
    "tricky": "{# {{ 2*3 }} ${HOME}",
}
CALLS = [
    {"name": "lookup", "arguments": {"id": "A1"}, "result": {"ok": True, "error": None}},
    {"name": "refund", "arguments": {"id": "A1", "amount": 40, "quoted": "40"}, "result": {"ok": True}},
    {"name": "refund", "arguments": {"id": "B9", "amount": 2.5}},
]
PARAMS = {"version": "2.0", "base": "http://127.0.0.1:9", "nothing": None}
NAMES = {"row": infer_type([ROW]), "params": infer_type([PARAMS]), "output": output_type()}
NAMES_WITH_ENV = NAMES | {"env": ANY}


def scope(row=None, **output):
    return {
        "row": ROW | (row or {}),
        "params": PARAMS,
        "env": {"TOKEN": "a/b"},
        "output": {"answer": "Refunded 40 EUR", "tool_calls": CALLS, "trace_id": None} | output,
    }


def marked(source, checked):
    """The code of the only problem, the source under it, and its words."""
    (problem,) = checked.problems
    return problem.code, source[problem.start : problem.end], f"{problem.message} {problem.fix}"
