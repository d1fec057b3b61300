"""A repository with a suite that uses most of what `diff` must understand, and edits to make in it."""

import json
from pathlib import Path

SUITE = """
evalspec: 1
name: support
params: {version: a, limit: 200, topic: refund, data: rows, spare: 1}
dataset: {type: file, path: "data/{{ params.data }}*.jsonl"}
target:
  type: python
  function: agent.py:answer
  args: {message: "{{ row.question }}", version: "{{ params.version }}"}
scorers:
  right: {type: equals, expected: "{{ row.expected }}"}
  brief:
    type: expr
    assert: [len(output.answer) < params.limit, len(output.answer) > 0]
  rude: {type: regex, pattern: "stupid|idiot"}
  close: {type: similar, expected: "{{ row.expected }}", cutoff: {min: 0.8}}
  kind: {type: judge, model: big, prompt: {file: judge.md}, when: row.hard}
  length: {type: expr, value: len(output.answer)}
  shown: {type: expr, assert: '"a" in output.answer'}
thresholds:
  right: {min: 0.9, reason: Customers leave.}
  brief: {min: 0.8, metric: pass^2}
  rude: {max: 0.1}
  close: {min: 0.7, max_drop: 0.1}
  kind: 0.85
  length: {max: 300, metric: p95}
groups:
  refunds:
    where: row.topic == params.topic
    thresholds: {right: 1.0, brief: 0.95}
  topics:
    by: row.topic
    thresholds: {close: 0.6}
run: {repeats: 3}
"""
CODED = """
evalspec: 1
name: coded
dataset: {type: file, path: coded.csv, columns: {amount: number}}
target: {type: python, function: agent.py:reply}
scorers:
  custom: {type: python, function: checks.py:check}
thresholds: {custom: 0.9}
"""
RECORDED = """
evalspec: 1
name: recorded
dataset:
  type: inline
  trial: try
  rows:
    - {id: a, try: 1, said: "yes", wanted: "yes", label: true, calls: []}
    - {id: a, try: 2, said: "no", wanted: "yes", label: false, calls: []}
    - {id: b, try: 1, said: maybe, wanted: maybe, label: true, calls: []}
target: {type: recorded, answer: row.said, tool_calls: row.calls}
scorers:
  same: {type: equals, expected: "{{ row.wanted }}"}
  quiet: {type: expr, assert: len(output.tool_calls) == 0}
thresholds:
  all_scorers: 0.7
  same: [{min: 1, metric: sum}, {min: 0.5, metric: kappa, labels: row.label}]
"""
SERVED = """
evalspec: 1
name: served
extends: shared/common.yaml
target:
  type: http
  url: http://127.0.0.1:9/ask
  headers: {Authorization: Bearer first-secret}
  body: {q: "{{ row.question }}"}
  answer: response.text
"""
COMMON = """
evalspec: 1
dataset: {type: file, path: ../data/rows.jsonl}
scorers:
  fast: {type: expr, assert: output.latency < 2}
  safe: {type: no_pii, when: row.hard and row.topic == "refund"}
thresholds: {fast: 0.9, safe: 1.0}
"""
AGENT = """
from lib import text
def answer(message, version, hint=None): return 'x'
def reply(row): return 'x'
"""


def row(number, **more):
    topic = "refund" if number % 3 == 0 else "other"
    values = {"question": f"Question {number}?", "expected": f"answer {number}", "topic": topic}
    return json.dumps({"id": f"r{number}", **values, "hard": number % 2 == 0, "note": "n", **more}) + "\n"


FILES = {
    "suite.yaml": SUITE,
    "coded.yaml": CODED,
    "recorded.yaml": RECORDED,
    "served.yaml": SERVED,
    "shared/common.yaml": COMMON,
    "data/rows.jsonl": "".join(map(row, range(25))),
    "data/rows-more.jsonl": "".join(map(row, range(25, 30))),
    "data/easy.jsonl": row(0),
    "coded.csv": "text,amount\nfirst,1\nsecond,2\n",
    "judge.md": "Is this kind?\n{{ output.answer }}\n",
    "agent.py": AGENT,
    "checks.py": "from lib.rules import LIMIT\ndef check(row, output):\n    return row['amount'] < LIMIT\n",
    "lib/__init__.py": "",
    "lib/rules.py": "from . import text\nLIMIT = 5\n",
    "lib/text.py": "SPACE = ' '\n",
}


def swap(old, new, file="suite.yaml"):
    def edit():
        text = Path(file).read_text()
        assert old in text
        Path(file).write_text(text.replace(old, new, 1))

    return edit


def put(file, text, mode="w"):
    def edit():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        with open(file, mode) as stream:
            stream.write(text)

    return edit


def append(file, text):
    return put(file, text, "a")


def remove(file):
    return lambda: Path(file).unlink()


def move(file, place):
    return lambda: Path(file).rename(place)
