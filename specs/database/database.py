"""A fresh database for each row and repeat, and what is in it afterwards."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

SEED = """
create table orders (id integer primary key, customer text, status text, cents integer);
create table refunds (order_id integer, cents integer);
insert into orders values
    (101, 'C1', 'open', 2500),
    (102, 'C1', 'open', 4000),
    (103, 'C1', 'shipped', 900),
    (201, 'C2', 'open', 1200);
"""


def create(row):
    path = Path(tempfile.mkdtemp(), "shop.db")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SEED)
    return {"path": str(path)}


def read_and_delete(row, state):
    with closing(sqlite3.connect(state["path"])) as database:
        cancelled = database.execute(
            "select id from orders where status = 'cancelled' order by id"
        ).fetchall()
        (refunded,) = database.execute("select coalesce(sum(cents), 0) from refunds").fetchone()
    shutil.rmtree(Path(state["path"]).parent)
    return {"cancelled": [order for (order,) in cancelled], "refunded_cents": refunded}
