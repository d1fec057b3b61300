"""The tools that every agent here has."""

import sys
from pathlib import Path

MCP_SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("warehouse.py"))]}


def lookup_order(order_id: str) -> dict:
    """Looks up an order."""
    return {"order": order_id, "paid": True, "coupon": None}


def cancel_order(order_id: str) -> str:
    """Cancels an order."""
    raise ValueError(f"{order_id} has shipped")


def issue_refund(order_id: str) -> str:
    """Refunds an order."""
    return f"refunded {order_id}"
