"""Seeded rows of a refund desk, and evalspec suites over them."""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import yaml
from programs.checks import CHECKS, EMAIL

Json = dict[str, Any]
PROGRAMS = Path(__file__).resolve().parent / "programs"

ITEMS = ("kettle", "desk lamp", "rain jacket", "café table", "pair of boots", "monitor", "backpack")
COMPLAINTS = {
    "arrived broken": "approved",
    "stopped working after two days": "approved",
    "is not the colour I chose": "approved",
    "was bought last year and I no longer need it": "declined",
    "cost more than I remembered": "declined",
    "was charged to me twice": "escalated",
}
SENTENCES = (
    "Thank you for your patience while I looked into this.",
    "Our policy covers faulty goods for 30 days after delivery.",
    "Payments usually take 3 to 5 working days to show on a statement.",
    "I’m sorry for the trouble this has caused.",
    "Please keep the packaging until the case is closed.",
    "You can follow the case under “My orders” in your account.",
    "Let me know if there is anything else I can do.",
)

SETTLING_LIMIT = 0.8
RECORDED = {"type": "recorded", "answer": "row.answer"}
EXPR_SCORERS = {
    "names_order": {"type": "expr", "assert": "row.order_id in output.answer"},
    "right_decision": {"type": "expr", "assert": "row.decision in lower(output.answer)"},
    "no_email": {"type": "expr", "assert": f'not matches(output.answer, "{EMAIL.pattern}")'},
}
PYTHON_SCORERS = {name: {"type": "python", "function": f"user_code.py:{name}"} for name in CHECKS}


def answer_to(message: str) -> str:
    """The same for one message, whether recorded or served. About one answer in five fails a check."""
    random = Random(message)
    decision = next((decision for words, decision in COMPLAINTS.items() if words in message), "declined")
    if random.random() < 0.1:
        decision = "put on hold"
    order = f"order {message.rpartition(' ')[2]}" if random.random() < 0.93 else "your order"
    sentences = [f"The refund for {order} was {decision}.", *random.sample(SENTENCES, random.randint(1, 5))]
    if random.random() < 0.04:
        sentences.append(f"A copy went to customer{random.randrange(1000)}@example.com.")
    return " ".join(sentences)


def rows(count: int, *, answers: bool = True) -> Iterator[Json]:
    random = Random(0)
    for number in range(count):
        complaint, decision = random.choice(list(COMPLAINTS.items()))
        order_id = f"ORD-{100_000 + number}"
        message = f"My {random.choice(ITEMS)} {complaint}. Can I have my money back? The order is {order_id}"
        row = {"id": f"r{number}", "message": message, "order_id": order_id, "decision": decision}
        yield row | {"answer": answer_to(message)} if answers else row


def rows_passing(count: int, share: float) -> list[Json]:
    """Exactly this share of them get an answer from the mock server that passes every check."""
    room = {True: round(share * count), False: count - round(share * count)}
    chosen = []
    for row in rows(3 * count, answers=False):
        answer = answer_to(row["message"])
        passes = all(check(row, answer) for check in CHECKS.values())
        if room[passes]:
            room[passes] -= 1
            chosen.append(row)
    assert len(chosen) == count
    return chosen


def write_rows(folder: Path, records: Iterable[Json]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "rows.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def chat_target(url: str) -> Json:
    return {"type": "openai", "base_url": url, "model": "mock", "input": "{{ row.message }}"}


def settling_blocks(folder: Path, url: str, seed: int) -> Json:
    """One gate. The target decides the rows' order, so it holds the seed, and not the server's port."""
    (folder / ".env").write_text(f"MODEL_URL={url}\n")
    target = chat_target("{{ env.MODEL_URL }}") | {"model": f"mock-{seed}"}
    return {"target": target, "thresholds": {"all_scorers": SETTLING_LIMIT}}


def write_suite(folder: Path, file: str = "suite.yaml", **blocks: Any) -> Path:
    """By default, three `expr` scorers on the recorded answers of `rows.jsonl`."""
    suite: Json = {
        "evalspec": 1,
        "name": "benchmark",
        "dataset": {"type": "file", "path": "rows.jsonl"},
        "target": RECORDED,
        "scorers": EXPR_SCORERS,
    } | blocks
    suite.setdefault("thresholds", dict.fromkeys(suite["scorers"], 0.5))
    for name in ("checks.py", "user_code.py", "user_code.mjs", "traced_agent.py"):
        shutil.copy(PROGRAMS / name, folder)
    (folder / file).write_text(yaml.dump(suite, Dumper=yaml.CSafeDumper, sort_keys=False), encoding="utf-8")
    return folder / file
