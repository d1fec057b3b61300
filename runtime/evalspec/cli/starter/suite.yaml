# yaml-language-server: $$schema=evalspec.schema.json
evalspec: 1
name: $name

# The examples. Each column is `row.COLUMN` below.
dataset:
  type: file
  path: $dataset

# The system under test. Other types: $other_targets, http, openai, command, orq_agent.
target:
$target

# What a good output is. `evalspec validate` checks these against the dataset's columns.
scorers:
  answers:
    type: expr
    assert: len(trim(output.answer)) > 0
$more_scorers

# The release decision: the share of rows that must pass each scorer.
thresholds:
  answers: 1.0
$more_thresholds
