# The same gate with the dataset, the agent and a judge on orq.ai. It needs ORQ_API_KEY and an agent of this key.
#   evalspec sync orq.yaml
#   evalspec run orq.yaml --set version=1.0.0
evalspec: 1
extends: suite.yaml
name: refund-orq

orq:
  path: Default/refunds
  upload: true

dataset:
  type: orq
  name: refund-regression
  create_from: refunds.jsonl
  columns: {allowed_refunds: list}

target:
  type: orq_agent
  agent: refund-agent
  version: "{{ params.version }}"
  input: "{{ row.message }}"
  tool_prefix: shop-
  instructions: {file: instructions/2.0.0.md}  # for `evalspec sync --publish`

scorers:
  policy_judge:
    type: orq_evaluator
    key: refund-policy-judge
    query: "{{ row.message }}"
    reference: "{{ row.expected_output }}"
    create:
      prompt: {file: orq-judge.md}
      model: openai/gpt-4.1
      output_type: boolean

thresholds:
  policy_judge: 0.80
