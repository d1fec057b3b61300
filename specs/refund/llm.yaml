# The same rows, scorers and thresholds, with a real model in place of agent.py. It needs OPENAI_API_KEY, or
# OPENAI_BASE_URL for another server. `--set version=1.0.0` runs the older instructions.
evalspec: 1
extends: suite.yaml
name: refund-llm
params:
  model: gpt-4.1-mini
  judge_model: gpt-4.1

target:
  type: openai
  model: "{{ params.model }}"
  system: {file: "instructions/{{ params.version }}.md"}
  input: "{{ row.message }}"
  tools:
    - name: lookup_order
      description: Look up one of the customer's orders.
      function: tools.py:lookup_order
      parameters: &one_order
        type: object
        properties: {order_id: {type: string}}
        required: [order_id]
    - name: get_policy
      description: Read the refund policy.
      function: tools.py:get_policy
    - name: issue_refund
      description: Pay an order's full amount back to the customer.
      function: tools.py:issue_refund
      parameters: *one_order

scorers:
  follows_policy:
    type: judge
    model: "{{ params.judge_model }}"
    rubric: {file: judge.md}

thresholds:
  follows_policy: 0.90
