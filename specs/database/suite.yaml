evalspec: 1
name: shop-database
description: Gates a Pydantic AI agent on what it leaves in the database.

params:
  model: offline  # or any model of Pydantic AI, such as openai:gpt-4.1-mini
  checks_owner: true

dataset:
  type: file
  path: requests.jsonl

target:
  type: python
  function: agent.py:answer
  setup: database.py:create
  teardown: database.py:read_and_delete
  args:
    message: "{{ row.message }}"
    customer: "{{ row.customer }}"
    database: "{{ state.path }}"
    model: "{{ params.model }}"
    checks_owner: "{{ params.checks_owner }}"

scorers:
  right_orders_cancelled:
    type: expr
    assert: output.state.cancelled == row.cancelled
  right_amount_refunded:
    type: expr
    assert: output.state.refunded_cents == row.refunded_cents

thresholds:
  right_orders_cancelled: 1.0
  right_amount_refunded: 1.0

run:
  repeats: 2
