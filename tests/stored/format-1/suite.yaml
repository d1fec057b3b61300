evalspec: 1
name: stored
params: {version: 1.10}
dataset:
  type: inline
  rows:
    - {id: a, topic: [billing], gold: true, say: yes}
    - {id: b, topic: [billing, late], gold: false, say: no}
target:
  type: python
  function: agent.py:answer
  args: {say: "{{ row.say }}", version: "{{ params.version }}"}
scorers:
  agrees: {type: equals, expected: "yes"}
  looks_up: {type: expr, when: row.gold, assert: 'calls("lookup")[0].result.ok'}
  brief: {type: expr, value: len(output.answer), cutoff: {max: 2}}
  cost: {type: expr, value: output.usage.cost}
thresholds:
  agrees: [{min: 0.9, max_drop: 0.1, reason: Kept.}, {metric: kappa, labels: row.gold, min: 0.5}]
  cost: {metric: p95, max: 0.001, level: warn}
groups:
  topic: {by: row.topic, thresholds: {all_scorers: 0.5}}
run: {repeats: 2, concurrency: 1}
