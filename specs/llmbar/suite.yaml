# Gates a judge: GPT-4's recorded choices between two outputs, in both orders, against LLMBar's gold labels.
# Data and labels: Princeton NLP, princeton-nlp/LLMBar at 900616bf (MIT), the Natural set. It is read as
# published, from outside this repository.
evalspec: 1
name: llmbar-judge

dataset:
  type: file
  path: ../../../shared/data/llmbar/natural-gpt-4.json  # get it: specs/README.md

target:
  type: recorded
  data: row.results[0]

scorers:
  right_in_order:
    type: expr
    assert: number(output.data["swap = False"].winner) == row.label
  right_swapped:
    type: expr
    assert: number(output.data["swap = True"].winner) == row.label
  winner:
    type: expr
    description: The output that the judge prefers in the original order, 1 or 2.
    value: number(output.data["swap = False"].winner)

thresholds:
  right_in_order: {metric: sum, min: 95}
  right_swapped: {metric: sum, min: 96}
  winner:
    - metric: kappa
      labels: row.results[0]["swap = True"].winner
      min: 0.8977
      reason: The order of the outputs must not sway the judge.
    - metric: kappa
      labels: row.label
      min: 0.85
      reason: The judge must agree with the gold labels.
