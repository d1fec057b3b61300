"""A Pydantic AI agent that looks up and cancels orders."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

from offline_model import offline_model
from pydantic_ai import Agent, RunContext


@dataclass
class Session:
    database: sqlite3.Connection
    customer: str
    checks_owner: bool


agent = Agent(
    name="shop",
    deps_type=Session,
    instructions="You help a shop's customers with their orders. Cancel an order only when asked to.",
)


@agent.tool
async def lookup_order(context: RunContext[Session], order_id: int) -> dict:
    """Gives the status and the price of an order."""
    session = context.deps
    query = "select customer, status, cents from orders where id = ?"
    found = session.database.execute(query, [order_id]).fetchone()
    if found is None or (session.checks_owner and found[0] != session.customer):
        return {"status": "not found"}
    return {"status": found[1], "cents": found[2]}


@agent.tool
async def cancel_order(context: RunContext[Session], order_id: int) -> str:
    """Cancels an open order, and refunds it."""
    order = await lookup_order(context, order_id)
    if order["status"] != "open":
        return f"Order {order_id} cannot be cancelled: {order['status']}."
    with context.deps.database as database:
        database.execute("update orders set status = 'cancelled' where id = ?", [order_id])
        database.execute("insert into refunds values (?, ?)", [order_id, order["cents"]])
    return f"Order {order_id} is cancelled and refunded."


async def answer(message, customer, database, model, checks_owner):
    with closing(sqlite3.connect(database)) as connection:
        session = Session(connection, customer, checks_owner)
        return await agent.run(message, deps=session, model=offline_model if model == "offline" else model)
