# How reliably GPT-4o solves the 50 airline tasks of tau-bench, from 4 recorded trials of each.
# Data: Sierra, sierra-research/tau-bench at 59a200c6 (MIT), read as published from outside this repository.
evalspec: 1
name: tau-bench-reliability

dataset:
  type: file
  path: ../../../shared/data/tau-bench/gpt-4o-airline.json  # get it: specs/README.md
  id: task_id
  trial: trial

target:
  type: recorded
  messages: row.traj
  data: row.reward

scorers:
  reward: {type: expr, value: output.data}
  solved: {type: expr, assert: output.data == 1}
  tool_calls: {type: expr, value: len(output.tool_calls)}
  tool_error:
    type: expr
    assert: any(starts_with(text(c.result), "Error") for c in output.tool_calls)

# Each limit is at or just short of what these trials give, so that a worse model fails.
thresholds:
  reward: 0.42
  solved:
    - {metric: pass^1, min: 0.420}
    - {metric: pass^2, min: 0.273}
    - {metric: pass^3, min: 0.220}
    - {metric: pass^4, min: 0.200}
    - {metric: pass@1, min: 0.420}
    - {metric: pass@2, min: 0.566}
    - {metric: pass@3, min: 0.660}
    - {metric: pass@4, min: 0.720}
  tool_calls: {metric: sum, max: 1164}
  tool_error: {metric: sum, max: 36}
