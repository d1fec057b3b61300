"""The Python targets and scorers of the evalspec suites."""

import time

from checks import CHECKS

Texts = dict[str, str]


def names_order(row: Texts, output: Texts) -> bool:
    return CHECKS["names_order"](row, output["answer"])


def right_decision(row: Texts, output: Texts) -> bool:
    return CHECKS["right_decision"](row, output["answer"])


def no_email(row: Texts, output: Texts) -> bool:
    return CHECKS["no_email"](row, output["answer"])


def names_order_plainly(row: Texts, output: Texts) -> bool:
    return row["order_id"] in output["answer"]


def heavy(row: Texts, output: Texts) -> bool:
    """A fixed amount of pure Python, which holds the interpreter lock throughout."""
    return sum(number * number % 7 for number in range(500_000)) > 0


def answer(row: Texts) -> str:
    return row["answer"]


async def answer_async(row: Texts) -> str:
    return row["answer"]


async def answer_after_waiting(row: Texts) -> str:
    import asyncio  # Only here, so that the other jobs do not pay for the import.

    await asyncio.sleep(0)
    return row["answer"]


def answer_in_a_second(row: Texts) -> str:
    time.sleep(1)
    return row["answer"]


def answer_at_length(row: Texts) -> str:
    return (row["answer"] * (100_000 // len(row["answer"]) + 1))[:100_000]


def open_order(row: Texts) -> Texts:
    return {"order": row["order_id"]}


def close_order(row: Texts, state: Texts) -> Texts:
    return {"closed": state["order"]}
