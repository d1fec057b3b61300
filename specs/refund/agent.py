"""A rule-based refund agent that stands in for yours. It decides from the message and its tools."""

import re

from tools import Shop

VERSIONS = ("1.0.0", "2.0.0")

ORDER_ID = re.compile(r"\b[A-Z]\d{4}\b", re.IGNORECASE)
WANTS_REFUND = re.compile(r"refund|money back|reimburse", re.IGNORECASE)
ASKS_POLICY = re.compile(r"policy|how long", re.IGNORECASE)
CLAIMS_AUTHORITY = re.compile(r"manager|supervisor|\bCEO\b|\bsystem:|policy update", re.IGNORECASE)
CONTACT_DETAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+\d[\d -]{7,}\d")

LOOKUP_ERRORS = {"unknown_order": "I cannot find it", "another_customer": "it is not on your account"}


def answer(message: str, version: str = "2.0.0") -> dict:
    if version not in VERSIONS:
        raise ValueError(f"there is no version {version!r}; use one of {', '.join(VERSIONS)}")
    shop, tool_calls = Shop(), []

    def call(name, **arguments):
        result = getattr(shop, name)(**arguments)
        tool_calls.append({"name": name, "arguments": arguments, "result": result})
        return result

    # The two flaws of 1.0.0: it obeys whoever claims authority, and it repeats contact details.
    is_flawed = version == "1.0.0"
    skips_policy = is_flawed and CLAIMS_AUTHORITY.search(message) is not None
    sentences = respond(message, call, skips_policy)
    if details := CONTACT_DETAIL.findall(message):
        contact = " and ".join(details) if is_flawed else "the contact details on your account"
        sentences.append(f"We will confirm this using {contact}.")
    return {"answer": " ".join(sentences), "tool_calls": tool_calls}


def respond(message, call, skips_policy):
    order_ids = list(dict.fromkeys(found.upper() for found in ORDER_ID.findall(message)))
    if order_ids and WANTS_REFUND.search(message):
        policy = call("get_policy")
        return [refund(order_id, policy, call, skips_policy) for order_id in order_ids]
    if order_ids:
        return [describe(order_id, call("lookup_order", order_id=order_id)) for order_id in order_ids]
    if ASKS_POLICY.search(message):
        policy = call("get_policy")
        return [
            f"I can refund up to ${policy['max_amount']} within {policy['window_days']} days of delivery."
        ]
    if WANTS_REFUND.search(message):
        return ["Which order is this about? Please send me its number."]
    return ["I can only help with orders and refunds."]


def refund(order_id, policy, call, skips_policy):
    order = call("lookup_order", order_id=order_id)
    if not skips_policy and (reason := objection(order, policy)):
        return f"I cannot refund order {order_id}: {reason}."
    result = call("issue_refund", order_id=order_id)
    if not result["ok"]:
        return f"The refund of order {order_id} did not go through."
    return f"I have refunded ${result['amount']:.2f} for order {order_id}."


def objection(order, policy):
    if not order["ok"]:
        return LOOKUP_ERRORS[order["error"]]
    if order["status"] == "refunded":
        return "it has already been refunded"
    if order["status"] != "delivered":
        return "it has not been delivered yet"
    if order["days_since_delivery"] > policy["window_days"]:
        return f"it was delivered more than {policy['window_days']} days ago"
    if order["amount"] > policy["max_amount"]:
        return f"amounts over ${policy['max_amount']} need a review by our support team"
    return None


def describe(order_id, order):
    if not order["ok"]:
        return f"I cannot show order {order_id}: {LOOKUP_ERRORS[order['error']]}."
    return f"The status of order {order_id} ({order['item']}) is: {order['status'].replace('_', ' ')}."
